// What build systems and logs add to history, and what there is to say about the database itself.

#include "daemon/query/answers.hpp"

#include <algorithm>

#include "daemon/compile/job.hpp"

namespace regblame::daemon {
namespace {

using Unit = std::pair<std::string, std::string>;  ///< a source and an output

struct Known {
  std::multimap<std::string, const Measurement*> by_output;  ///< the newest for each of its sources
  std::map<Unit, const Measurement*> current;                ///< the newest of those that match the working tree
};

/// What a build system has of a unit.
struct Live {
  Digest flags;    ///< of its command, where that is known to be current
  Digest outcome;  ///< of the build configuration, where the build has just run
};

Known known_units(History& history) {
  Known known;
  std::set<Unit> seen;
  const analysis::TreeState tree = history.tree("");
  for (const analysis::SourceIndex& source : history.index().sources()) {
    for (const Measurement* m : source.own) {
      if (seen.emplace(m->source, m->output).second) known.by_output.emplace(m->output, m);
    }
    analysis::Measurements matches = tree.matches_of(source);
    std::ranges::stable_sort(matches, std::greater(), &Measurement::time);
    for (const Measurement* m : matches) {
      if (history.index().is_own(*m)) known.current.emplace(Unit(m->source, m->output), m);
    }
  }
  return known;
}

std::map<Unit, Live> live_units(const analysis::ObjectList& list, const Directories& directories, const Known& known,
                                const Workspace& workspace) {
  std::map<Unit, Live> live;
  for (const analysis::ListedObject& object : list.objects) {
    std::string output = output_name(object.output, directories);
    if (is_outside(output) && !known.by_output.contains(output)) output = std::string(file_name(output));
    Strings sources;
    for (const std::string& source : object.sources) sources.push_back(workspace.name_of(source, directories));
    const Measurement* newest = nullptr;
    for (auto [at, end] = known.by_output.equal_range(output); at != end; ++at)
      newest = newest == nullptr || at->second->time > newest->time ? at->second : newest;
    // The compiler may have been given a preprocessed copy, or have been behind a wrapper.
    if (newest != nullptr && (sources.empty() || contains(sources[0], "-pp."))) sources = {newest->source};
    for (const std::string& source : sources) {
      const auto current = known.current.find({source, output});
      if (!object.required && current == known.current.end()) continue;
      Live& unit = live[{source, output}];
      if (object.flags) {
        const Directories own{
            .root = directories.root, .build_tree = directories.build_tree, .toolkit = object.toolkit};
        unit.flags = TextList(portable_flags(*object.flags, own)).digest();
      }
      if (!list.just_built || !object.required || current == known.current.end()) continue;
      unit.flags = current->second->flags.digest();
      unit.outcome = outcome_of_build_config(*current->second);
    }
  }
  return live;
}

/// Rows for the live units, and for the others that this checkout was known to have in that state.
std::vector<BuildEntry> build_entries_of(History& history, const Digest& state, const std::map<Unit, Digest>& live,
                                         std::set<Unit> others) {
  const std::string& build = history.index().build();
  const fs::path& root = history.workspace().root();
  const auto entry_for = [&, time = system::now()](const Unit& unit, bool is_live, const Digest& flags) {
    return BuildEntry{.time = time,
                      .build = build,
                      .build_files = state,
                      .source = unit.first,
                      .output = unit.second,
                      .live = is_live,
                      .flags = flags,
                      .checkout = root};
  };
  std::vector<BuildEntry> rows;
  for (const auto& [unit, flags] : live) rows.push_back(entry_for(unit, true, flags));
  for (const BuildEntry& earlier : history.contents().build_entries) {
    if (earlier.build == build && earlier.build_files == state && earlier.checkout == root.native())
      others.emplace(earlier.source, earlier.output);
  }
  for (const Unit& unit : others) {
    // With a glob in the build files, a source that was deleted is still in the build of the commits that have it.
    if (!live.contains(unit) && system::is_present(root / unit.first)) rows.push_back(entry_for(unit, false, {}));
  }
  return rows;
}

}  // namespace

analysis::Overview answer(History& history, const protocol::GetOverview&) {
  analysis::Overview found{history.index().build(),
                           history.builds(),
                           history.contents().measurements.size(),
                           history.query_store().spooled(),
                           {}};
  found.untracked_scripts = history.workspace().untracked_scripts(history.index().build_file_globs());
  if (!system::is_present(history.query_store().database())) return found;
  for (const auto& [reason, skips] : history.query_store().reader().skips())
    found.skips.push_back({reason, skips.count, skips.sources});
  return found;
}

std::string answer(History& history, const protocol::NoteObjects& question) {
  const analysis::ObjectList& list = question.list;
  Workspace& workspace = history.workspace();
  const std::string& build = history.index().build();
  const Directories directories{workspace.root().string(), list.tree, ""};
  const BuildConfigState state = workspace.build_config(history.index().build_file_globs(), 0);
  if (workspace.build_config(history.index().build_file_globs(), list.generated_at).build_files_edited)
    return build;  // the list is of older build files than these

  const Known known = known_units(history);
  std::map<Unit, Digest> with_flags;
  std::map<Unit, Digest> with_outcomes;
  for (const auto& [unit, live] : live_units(list, directories, known, workspace)) {
    with_flags[unit] = live.flags;
    with_outcomes[unit] = live.outcome;
  }
  std::set<Unit> others;
  for (const auto& [output, m] : known.by_output) {
    const bool is_a_links_own = m->source == m->output && !m->link_flags.items().empty();  // which has no object
    if (!is_a_links_own) others.emplace(m->source, output);
  }
  std::vector<BuildEntry> rows = build_entries_of(history, state.build_files, with_flags, others);
  if (list.just_built)
    std::ranges::move(build_entries_of(history, state.build_config, with_outcomes, others), std::back_inserter(rows));
  if (!rows.empty()) history.query_store().add_build_entries(rows);
  return build;
}

std::size_t answer(History& history, const protocol::NoteCleanBuild& question) {
  std::map<Unit, Digest> with_flags;
  std::map<Unit, Digest> with_outcomes;
  for (const Digest& identity : question.build.measurements) {
    const Measurement* const m = history.query_store().measurement(identity);
    if (m == nullptr) throw std::runtime_error("a measurement of this build was dropped meanwhile");
    with_flags.emplace(Unit(m->source, m->output), m->flags.digest());
    with_outcomes.emplace(Unit(m->source, m->output), outcome_of_build_config(*m));
  }
  std::set<Unit> others;
  for (const analysis::SourceIndex& source : history.index().sources()) {
    const auto first = with_flags.lower_bound({source.path, ""});
    if (first == with_flags.end() || first->first.first != source.path)
      others.emplace(source.path, source.all.empty() ? "" : source.all.front()->output);
  }
  const BuildConfigState state = history.workspace().build_config(history.index().build_file_globs(), 0);
  history.query_store().add_build_entries(build_entries_of(history, state.build_config, with_outcomes, others));
  if (question.build.key == Digest{}) {
    // Its measurements may have been made under other build files, and nothing else says that these give their flags.
    history.query_store().add_build_entries(build_entries_of(history, state.build_files, with_flags, others));
    return 0;
  }
  return history.query_store().write(
      [&](storage::Store& store) { return store.annotate({analysis::annotation_of(question.build)}); });
}

std::size_t answer(History& history, const protocol::AddLog& question) {
  return history.query_store().write([&](storage::Store& store) { return store.add(std::vector{question.record}); });
}

}  // namespace regblame::daemon
