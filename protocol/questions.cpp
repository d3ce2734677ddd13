// The codec for questions, their replies, and what is stored.

#include "protocol/questions.hpp"

#include "protocol/record_fields.hpp"

namespace regblame::protocol {

REGBLAME_FIELDS(core, Cause, kind, files, flags_removed, flags_added, toolchain_before, toolchain_after, generated);
REGBLAME_FIELDS(core, ListedObject, output, sources, toolkit, flags, required);
REGBLAME_FIELDS(core, ObjectList, tree, generated_at, just_built, objects);
REGBLAME_FIELDS(core, Range, from, to);
REGBLAME_FIELDS(core, Export, text, identities, measurements, annotations);
REGBLAME_FIELDS(core, Intake, measurements, annotations);
REGBLAME_FIELDS(core, SkipCount, reason, count, sources);
REGBLAME_FIELDS(core, Overview, build, builds, measurements, spooled, skips, untracked_scripts);
REGBLAME_FIELDS(core, Commit, id, author, date, subject);
REGBLAME_FIELDS(core, Unmeasured, source, reason, lack, variant);
REGBLAME_FIELDS(core, Snapshot, build, other_builds, kernels, unmeasured, sources, unsure, measurements);
REGBLAME_FIELDS(core, Change, status, before, after, match, cause);
REGBLAME_FIELDS(core, Comparison, build, changes, unmeasured_before, unmeasured_after, compared, usual_cause);
REGBLAME_FIELDS(core, Hunk, file, line, patch);
REGBLAME_FIELDS(core, Proof, reverted, hunks, more_hunks, value);
REGBLAME_FIELDS(core, HunkResult, verdict, hunks, needed, proofs, suspects, cleared, is_from_cut);
REGBLAME_FIELDS(core, Upstream, path, from, to, commit);
REGBLAME_FIELDS(core, Proven, step, settings, commit, merged_in, source, arch, signatures, metric, before, after,
                all_metrics, lines, upstream);
REGBLAME_FIELDS(core, Attribution, cause, commit, candidates, described, uncommitted, local_setting, merged_in, good,
                bad, step, settings, proven, brought_in);
REGBLAME_FIELDS(core, Finding, metric, before, after, current, match, attribution);
REGBLAME_FIELDS(core, NewKernel, kernel, since, added_by);
REGBLAME_FIELDS(core, Blame, build, findings, steady, unmeasured, added, undecided);
REGBLAME_FIELDS(core, LogPoint, commit, kernel, match, attribution);
REGBLAME_FIELDS(core, Series, latest, removed, points, added_by);
REGBLAME_FIELDS(core, KernelLog, build, series, boundary);
REGBLAME_FIELDS(core, ReplayableUnit, measurement, variant, recipe, kernels, input_compiles);
REGBLAME_FIELDS(core, Gap, commit, source, variant, milliseconds, is_repeat);
REGBLAME_FIELDS(core, Gaps, build, commits, gaps);
REGBLAME_FIELDS(core, Trial, files, contents, kernels, errors, absent, lines);
REGBLAME_FIELDS(core, ChangedFile, path, in_base, in_head);
REGBLAME_FIELDS(core, ManifestUnit, variant, record);
REGBLAME_FIELDS(core, Manifest, units, unmeasured);
REGBLAME_FIELDS(core, RecordedSides, base, head, unsure, to_compile, assumption, lends_commands);
REGBLAME_FIELDS(core, PlannedCompile, source, flags, toolchain, folders, files);
REGBLAME_FIELDS(core, PlannedGroup, compiles, link_flags);
REGBLAME_FIELDS(core, KeptLaunches, measurement, symbol, sites);
REGBLAME_FIELDS(core, CleanBuild, key, environment, measurements, launches);
REGBLAME_FIELDS(core, CleanBuildRecords, environment, records);

REGBLAME_FIELDS(protocol, Scope, root, build, arch, pattern, source);
REGBLAME_FIELDS(protocol, Show, scope, commit, with_launches, with_measurements);
REGBLAME_FIELDS(protocol, Diff, scope, range, with_unchanged, to_previous);
REGBLAME_FIELDS(protocol, ListChanges, scope, range);
REGBLAME_FIELDS(protocol, FindRecordedSides, scope, range);
REGBLAME_FIELDS(protocol, ListCompiles, scope, since);
REGBLAME_FIELDS(protocol, FindCompiles, scope, groups);
REGBLAME_FIELDS(protocol, FindCleanBuilds, scope, key);
REGBLAME_FIELDS(protocol, AddLaunches, scope, commit, kernels);
REGBLAME_FIELDS(protocol, CompareManifests, scope, range, base, head);
REGBLAME_FIELDS(protocol, Log, scope, range, with_launches);
REGBLAME_FIELDS(protocol, FindBlame, scope, range, metric);
REGBLAME_FIELDS(protocol, Replayable, scope, commit);
REGBLAME_FIELDS(protocol, FindGaps, scope, range);
REGBLAME_FIELDS(protocol, ReadAhead, scope, range);
REGBLAME_FIELDS(protocol, GetOverview, scope);
REGBLAME_FIELDS(protocol, AddReplay, scope, record);
REGBLAME_FIELDS(protocol, AddLog, scope, record);
REGBLAME_FIELDS(protocol, NoteObjects, scope, list);
REGBLAME_FIELDS(protocol, NoteCleanBuild, scope, build);
REGBLAME_FIELDS(protocol, Identities, scope);
REGBLAME_FIELDS(protocol, MakeExport, scope, known);
REGBLAME_FIELDS(protocol, TakeImport, scope, text, name);
REGBLAME_FIELDS(protocol, Annotate, scope, annotations);
REGBLAME_FIELDS(protocol, CollectGarbage, scope, keep_since, dry_run);

REGBLAME_CODEC(Question);
REGBLAME_CODEC(core::Blame);
REGBLAME_CODEC(core::Comparison);
REGBLAME_CODEC(core::Export);
REGBLAME_CODEC(core::Gaps);
REGBLAME_CODEC(core::Intake);
REGBLAME_CODEC(core::KernelLog);
REGBLAME_CODEC(core::Kernels);
REGBLAME_CODEC(core::LinkPart);
REGBLAME_CODEC(core::Overview);
REGBLAME_CODEC(core::Recipe);
REGBLAME_CODEC(core::Record);
REGBLAME_CODEC(core::RecordedSides);
REGBLAME_CODEC(core::Snapshot);
REGBLAME_CODEC(core::Trial);
REGBLAME_CODEC(std::size_t);
REGBLAME_CODEC(std::string);
REGBLAME_CODEC(std::vector<core::ChangedFile>);
REGBLAME_CODEC(std::vector<core::CleanBuildRecords>);
REGBLAME_CODEC(std::vector<core::Digest>);
REGBLAME_CODEC(std::vector<core::Record>);
REGBLAME_CODEC(std::vector<std::vector<core::Record>>);
REGBLAME_CODEC(std::vector<core::ReplayableUnit>);

}  // namespace regblame::protocol
