#include "daemon/query/garbage.hpp"

namespace regblame::daemon {
namespace {

core::Strings working_trees(Workspace& workspace) {
  core::Strings roots{workspace.root().string()};
  if (!workspace.has_git()) return roots;
  for (const std::string& line : core::split(workspace.git().output({"worktree", "list", "--porcelain"}), "\n")) {
    if (line.starts_with("worktree ") && system::checkout_at(line.substr(9))) roots.push_back(line.substr(9));
  }
  return roots;
}

void keep_matches(core::TreeState& tree, const core::BuildIndex& index, std::set<core::Digest>& kept) {
  for (const std::size_t source : tree.take_changed_sources()) {
    for (const core::Measurement* m : tree.matches_of(index.sources()[source])) kept.insert(m->identity);
  }
}

}  // namespace

std::size_t collect_garbage(History& history, const core::Question& question) {
  const Contents& contents = history.contents();
  Workspace& workspace = history.workspace();
  // Any order will do, as long as each step from one tree to the next is known; this one keeps the steps small.
  const core::Strings commits =
      workspace.has_git()
          ? core::split(
                workspace.git().output({"rev-list", "--topo-order", "--exclude=refs/regblame/*", "--all", "--reflog"}),
                "\n")
          : core::Strings{};
  std::vector<std::pair<std::string, std::string>> pairs;
  for (std::size_t at = 1; at < commits.size(); ++at) pairs.emplace_back(commits[at - 1], commits[at]);
  const auto steps = workspace.git().changes(pairs);

  std::set<core::Digest> kept;
  for (const std::string& build : history.builds()) {
    const core::BuildIndex index(build, contents.measurements, {}, {});
    core::Strings paths;
    for (const auto& [path, use] : index.paths()) paths.push_back(path);
    for (const std::string& root : working_trees(workspace)) {
      core::TreeState tree(index);
      for (const auto& [path, id] : Workspace(root).blobs(paths)) tree.change(path, "", id);
      keep_matches(tree, index, kept);
    }
    core::TreeState tree(index);
    for (const auto& [path, id] : commits.empty() ? Blobs{} : history.files(commits[0])) tree.change(path, "", id);
    for (std::size_t at = 0; at < commits.size(); ++at) {
      for (const system::FileChange& change : at > 0 ? std::span(steps[at - 1]) : std::span<const system::FileChange>())
        tree.change(change.path, change.before, change.after);
      tree.set_commit(commits[at]);
      keep_matches(tree, index, kept);
    }
  }
  std::vector<core::Digest> dropped;
  for (const auto& m : contents.measurements) {
    if (m->time < question.keep_since && !kept.contains(m->identity)) dropped.push_back(m->identity);
  }
  if (!question.dry_run && !dropped.empty())
    history.archive().with_store([&](storage::Store& store) { store.remove(dropped); });
  return dropped.size();
}

}  // namespace regblame::daemon
