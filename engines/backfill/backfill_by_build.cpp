#include "engines/backfill/backfill_by_build.hpp"

#include <algorithm>

#include "engines/builds/build_trees.hpp"
#include "engines/builds/clean_builds.hpp"
#include "engines/builds/measuring.hpp"
#include "output/format/progress.hpp"
#include "output/text/wording.hpp"
#include "replay/record.hpp"

namespace regblame::engines {
namespace {

/// A shard takes neighbours, which have most of their compiles in common.
Strings commits_of_shard(const Session& session, const BackfillRequest& request) {
  const std::vector<system::CommitNode> all = session.git().first_parents(request.range.to, request.range.from);
  Strings commits;
  for (std::size_t at = all.size() * request.shard / request.shards;
       at < all.size() * (request.shard + 1) / request.shards; ++at)
    commits.push_back(all[at].id);
  return commits;
}

/// Returns whether anything was measured.
bool add_skipped(Tally& tally, const std::string& commit, const Manifest& manifest) {
  for (const Unknown& unit : manifest.unmeasured) {
    if (unit.kind != UnknownKind::not_needed) tally.skipped.push_back({commit, unit.source, unit.reason});
  }
  if (manifest.units.empty() && manifest.unmeasured.empty())
    tally.skipped.push_back({commit, "", "the build compiled nothing through regblame"});
  return !manifest.units.empty();
}

/// With no commit in it, so that those which fail alike are listed together.
std::string reason_for(const BuildFailure& failure) {
  const std::string_view message = failure.what();
  const std::size_t output = message.find('\n');
  return output == std::string_view::npos ? std::string(message)
                                          : "the build fails: " + replay::first_error(message.substr(output));
}

struct ConfiguredCommit {
  std::unique_ptr<ScratchBuild> build;
  std::unique_ptr<ConfiguredTree> tree;
  std::unique_ptr<GroupKeys> keys;
};

}  // namespace

Tally backfill_by_building(Session& session, const BackfillRequest& request, const std::string& command) {
  const Strings commits = commits_of_shard(session, request);
  CleanBuilds builds(session, command);
  const std::string name = build_for_scratch(session);
  output::Progress progress;
  Tally tally;
  for (const std::string& commit : commits) {
    ++tally.commits;
    if (!builds.on_record({commit}).empty()) continue;
    ++tally.compiles;
    if (request.is_dry_run) continue;
    try {
      const ScratchBuild build(session.project(), {commit}, "that commit", name);
      if (add_skipped(tally, commit, analysis::manifest_of(builds.run(build, {commit})))) ++tally.measured;
    } catch (const BuildFailure& failure) {
      tally.skipped.push_back({commit, "", reason_for(failure)});
    }
    progress.show(tally.commits, commits.size(), output::short_id(commit));
  }
  return tally;
}

Tally backfill_by_configuring(Session& session, const BackfillRequest& request, const std::string& command) {
  const Strings commits = commits_of_shard(session, request);
  const std::string& glob = session.options().source;
  const auto is_wanted = [&](const std::string& source) { return source_matches(glob, source); };
  std::string name = build_for_scratch(session);
  Tally tally;
  tally.commits = commits.size();
  std::unique_ptr<ConfiguredCommit> newer;
  for (const std::string& commit : commits) {
    try {
      auto own = std::make_unique<ConfiguredCommit>();
      own->build =
          std::make_unique<ScratchBuild>(session.project(), replay::Version{commit}, output::short_id(commit), name);
      own->tree = configure(*own->build, command);
      own->keys = std::make_unique<GroupKeys>(*own->tree, is_wanted, newer ? newer->keys.get() : nullptr, request.jobs);
      if (own->keys->groups().empty())
        throw BuildFailure(glob.empty() ? "its build has no GPU compile"
                                        : "no source of its build matches '" + glob + "'");
      Measuring measuring{.keys = own->keys.get(), .groups = own->keys->groups()};
      tally.compiles += measure_groups(session, {&measuring}, request.jobs);
      if (add_skipped(tally, commit, manifest_of(measuring))) ++tally.measured;
      if (name.empty()) name = own->tree->name_of(own->tree->directory());

      // History learns which units the commit has, and that those from the record are valid for it too.
      Session in_scratch(session.options(), {own->build->root(), session.project().database});
      send_commands(in_scratch, name, own->tree->directory(), 0, own->tree->commands());
      protocol::NoteCleanBuild whole{{.root = own->build->root(), .build = name}};
      for (const Record& record : measuring.records) whole.build.measurements.push_back(record.measurement.identity);
      if (glob.empty() && measuring.failures.empty()) session.ask(whole);
      newer = std::move(own);
    } catch (const BuildFailure& failure) {
      tally.skipped.push_back({commit, "", reason_for(failure)});
    }
  }
  return tally;
}

}  // namespace regblame::engines
