// The codec for questions, their replies, and what is stored.

#include "protocol/questions.hpp"

#include "protocol/record_fields.hpp"

namespace regblame::protocol {

REGBLAME_FIELDS(analysis, Cause, kind, files, flags_removed, flags_added, toolchain_before, toolchain_after, generated);
REGBLAME_FIELDS(analysis, ListedObject, output, sources, toolkit, flags, required);
REGBLAME_FIELDS(analysis, ObjectList, tree, generated_at, just_built, objects);
REGBLAME_FIELDS(analysis, Range, from, to);
REGBLAME_FIELDS(analysis, Export, text, identities, measurements, annotations);
REGBLAME_FIELDS(analysis, Intake, measurements, annotations);
REGBLAME_FIELDS(analysis, SkipCount, reason, count, sources);
REGBLAME_FIELDS(analysis, Overview, build, builds, measurements, spooled, skips, untracked_scripts);
REGBLAME_FIELDS(model, Commit, id, author, date, subject);
REGBLAME_FIELDS(model, Unknown, source, reason, kind, variant, in_base);
REGBLAME_FIELDS(analysis, Snapshot, build, other_builds, kernels, unmeasured, sources, unsure, measurements);
REGBLAME_FIELDS(analysis, Change, status, before, after, match, cause);
REGBLAME_FIELDS(analysis, Comparison, build, changes, unmeasured_before, unmeasured_after, compared, usual_cause);
REGBLAME_FIELDS(analysis, Attempt, source, time, comparison);
REGBLAME_FIELDS(analysis, Attempts, build, attempts);
REGBLAME_FIELDS(model, SourceLine, file, line);
REGBLAME_FIELDS(analysis, Reason, kind, before, after, text);
REGBLAME_FIELDS(analysis, Why, reasons, otherwise);
REGBLAME_FIELDS(analysis, Hunk, file, line, patch, key_lines, repeated_edit, places);
REGBLAME_FIELDS(analysis, Proof, reverted, hunks, more_hunks, value);
REGBLAME_FIELDS(analysis, HunkResult, verdict, hunks, needed, proofs, suspects, cleared, is_from_reduced, why);
REGBLAME_FIELDS(analysis, Upstream, path, from, to, commit);
REGBLAME_FIELDS(analysis, Proven, change_key, flags_and_toolchain, commit, merged_in, source, arch, signatures, metric,
                before, after, all_metrics, lines, upstream);
REGBLAME_FIELDS(analysis, Attribution, cause, commit, candidates, described, uncommitted, local_setting, merged_in,
                good, bad, change_key, flags_and_toolchain, proven, brought_in);
REGBLAME_FIELDS(analysis, Finding, metric, before, after, current, match, attribution);
REGBLAME_FIELDS(analysis, NewKernel, kernel, since, added_by);
REGBLAME_FIELDS(analysis, Blame, build, findings, steady, unmeasured, added, undecided, other_findings, has_history);
REGBLAME_FIELDS(analysis, LogPoint, commit, kernel, match, attribution);
REGBLAME_FIELDS(analysis, Series, latest, removed, points, added_by, former);
REGBLAME_FIELDS(analysis, KernelLog, build, series, boundary);
REGBLAME_FIELDS(model, ReplayableUnit, measurement, variant, recipe, kernels, input_compiles);
REGBLAME_FIELDS(analysis, Gap, commit, source, variant, milliseconds, is_repeat);
REGBLAME_FIELDS(analysis, Gaps, build, commits, gaps);
REGBLAME_FIELDS(model, CodePart, lines, loop, instructions, operations, repeats);
REGBLAME_FIELDS(model, KernelCode, symbol, parts, loops, local_bytes, most_threads, least_blocks, most_registers);
REGBLAME_FIELDS(model, Trial, files, contents, kernels, errors, header_names, namesakes, code, linked);
REGBLAME_FIELDS(analysis, ChangedFile, path, in_base, in_head);
REGBLAME_FIELDS(model, ManifestUnit, variant, record);
REGBLAME_FIELDS(model, Manifest, units, unmeasured);
REGBLAME_FIELDS(analysis, RecordedSides, base, head, unsure, to_compile, assumption, lends_commands);
REGBLAME_FIELDS(analysis, PlannedCompile, source, flags, toolchain, directories, files);
REGBLAME_FIELDS(analysis, PlannedGroup, compiles, link_flags);
REGBLAME_FIELDS(analysis, KeptLaunches, measurement, symbol, sites);
REGBLAME_FIELDS(analysis, CleanBuild, key, environment, measurements, launches);
REGBLAME_FIELDS(analysis, CleanBuildRecords, environment, records);

REGBLAME_FIELDS(protocol, Scope, root, build, arch, pattern, source);
REGBLAME_FIELDS(protocol, Show, scope, commit, with_launches, with_measurements);
REGBLAME_FIELDS(protocol, Diff, scope, range, with_unchanged, to_previous);
REGBLAME_FIELDS(protocol, DiffAttempts, scope, base, head);
REGBLAME_FIELDS(protocol, ListChanges, scope, range);
REGBLAME_FIELDS(protocol, FindRecordedSides, scope, range);
REGBLAME_FIELDS(protocol, ListCompiles, scope, since);
REGBLAME_FIELDS(protocol, FindCompiles, scope, groups);
REGBLAME_FIELDS(protocol, FindCleanBuilds, scope, key);
REGBLAME_FIELDS(protocol, AddLaunches, scope, commit, kernels);
REGBLAME_FIELDS(protocol, CompareManifests, scope, range, base, head);
REGBLAME_FIELDS(protocol, Log, scope, range, with_launches);
REGBLAME_FIELDS(protocol, FindBlame, scope, range, metric, with_other_metrics);
REGBLAME_FIELDS(protocol, Replayable, scope, commit, measurement);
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
REGBLAME_CODEC(analysis::Blame);
REGBLAME_CODEC(analysis::Comparison);
REGBLAME_CODEC(analysis::Attempts);
REGBLAME_CODEC(analysis::Export);
REGBLAME_CODEC(analysis::Gaps);
REGBLAME_CODEC(analysis::Intake);
REGBLAME_CODEC(analysis::KernelLog);
REGBLAME_CODEC(Kernels);
REGBLAME_CODEC(LinkPart);
REGBLAME_CODEC(analysis::Overview);
REGBLAME_CODEC(Recipe);
REGBLAME_CODEC(Record);
REGBLAME_CODEC(analysis::RecordedSides);
REGBLAME_CODEC(analysis::Snapshot);
REGBLAME_CODEC(Trial);
REGBLAME_CODEC(std::size_t);
REGBLAME_CODEC(std::string);
REGBLAME_CODEC(std::vector<analysis::ChangedFile>);
REGBLAME_CODEC(std::vector<analysis::CleanBuildRecords>);
REGBLAME_CODEC(std::vector<Digest>);
REGBLAME_CODEC(std::vector<Record>);
REGBLAME_CODEC(std::vector<std::vector<Record>>);
REGBLAME_CODEC(std::vector<ReplayableUnit>);

}  // namespace regblame::protocol
