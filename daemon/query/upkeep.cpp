#include "daemon/query/upkeep.hpp"

#include <algorithm>

#include "daemon/compile/job.hpp"

namespace regblame::daemon {
namespace {

using Unit = std::pair<std::string, std::string>;  ///< a source and an output

struct Known {
  std::multimap<std::string, const core::Measurement*> by_output;  ///< the newest for each of its sources
  std::set<Unit> current;                                          ///< those that match the working tree
};

Known known_units(History& history) {
  Known known;
  std::set<Unit> seen;
  const core::TreeState tree = history.tree("");
  for (const core::SourceIndex& source : history.index().sources()) {
    for (const core::Measurement* m : source.all) {
      if (!m->pinned && !m->imported && m->origin != core::Origin::replayed &&
          seen.emplace(m->source, m->output).second)
        known.by_output.emplace(m->output, m);
    }
    for (const core::Measurement* m : tree.matches_of(source)) known.current.emplace(m->source, m->output);
  }
  return known;
}

std::map<Unit, core::Digest> live_units(const core::ObjectList& list, const core::Places& places, const Known& known,
                                        const Workspace& workspace) {
  std::map<Unit, core::Digest> live;
  for (const core::ListedObject& object : list.objects) {
    const std::string output = output_name(object.output, places);
    core::Strings sources;
    for (const std::string& source : object.sources) sources.push_back(workspace.name_of(source, places));
    const core::Measurement* newest = nullptr;
    for (auto [at, end] = known.by_output.equal_range(output); at != end; ++at)
      newest = newest == nullptr || at->second->time > newest->time ? at->second : newest;
    // The compiler may have been given a preprocessed copy, or have been behind a wrapper.
    if (newest != nullptr && (sources.empty() || core::contains(sources[0], "-pp."))) sources = {newest->source};
    for (const std::string& source : sources) {
      const bool current = known.current.contains({source, output});
      if (!object.required && !current) continue;
      core::Digest& flags = live[{source, output}];
      if (object.flags)
        flags = core::TextList(
                    core::portable_flags(*object.flags, {places.root, places.build_tree, toolkit_of(object.compiler)}))
                    .digest();
      if (list.just_built && object.required && current && newest != nullptr) flags = newest->flags.digest();
    }
  }
  return live;
}

}  // namespace

core::Overview overview(History& history, const core::Question&) {
  core::Overview found{history.index().build(),
                       history.builds(),
                       history.contents().measurements.size(),
                       history.archive().spooled(),
                       {}};
  if (!system::is_present(history.archive().database())) return found;
  for (const auto& [reason, count] : history.archive().with_store([](storage::Store& store) { return store.skips(); }))
    found.skips.push_back({reason, count});
  return found;
}

std::string list_objects(History& history, const core::Question& question) {
  const core::ObjectList& list = question.listed;
  Workspace& workspace = history.workspace();
  const std::string& build = history.index().build();
  const core::Places places{workspace.root().string(), list.tree, ""};
  bool stale = false;
  const core::Digest build_files =
      sum_of(workspace.build_files(history.index().build_file_globs(), list.generated_at, &stale));
  if (stale) return build;  // the list is of older build files than these

  const Known known = known_units(history);
  const std::map<Unit, core::Digest> live = live_units(list, places, known, workspace);
  const std::int64_t time = system::now();
  std::vector<core::Listing> rows;
  for (const auto& [unit, flags] : live)
    rows.push_back({time, build, build_files, unit.first, unit.second, true, flags});
  std::set<Unit> others;
  for (const auto& [output, m] : known.by_output) {
    if (m->source != m->output || m->link_flags.items().empty())
      others.emplace(m->source, output);  // a link's own kernels have no object
  }
  for (const core::Listing& earlier : history.contents().listings) {
    if (earlier.build == build && earlier.build_files == build_files) others.emplace(earlier.source, earlier.output);
  }
  for (const Unit& unit : others) {
    // With a glob in the build files, a source that was deleted is still in the build of the commits that have it.
    if (!live.contains(unit) && system::is_present(workspace.root() / unit.first))
      rows.push_back({time, build, build_files, unit.first, unit.second, false, {}});
  }
  if (!rows.empty()) history.archive().try_with_store([&](storage::Store& store) { store.add(rows); });
  return build;
}

std::size_t add_logged(History& history, const core::Question& question) {
  return history.archive().with_store([&](storage::Store& store) { return store.add(question.records); });
}

}  // namespace regblame::daemon
