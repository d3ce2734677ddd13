// Measurements that nothing can reach any more.

#include "daemon/query/answers.hpp"

#include <algorithm>

namespace regblame::daemon {
namespace {

/// What the commits and working trees of this project were seen to hold.
struct Reach {
  std::set<Digest> matched;     ///< identities
  std::set<Digest> revisions;   ///< digests of build files, and build configurations
  std::set<std::string> paths;  ///< of sources
  std::set<std::string> missing_submodules;
};

/// The project's root in each worktree.
std::set<std::string> working_trees(Workspace& workspace) {
  std::set<std::string> roots{workspace.root().string()};
  if (!workspace.has_git()) return roots;
  const std::string prefix = workspace.git().line({"rev-parse", "--show-prefix"});
  for (const std::string& line : split(workspace.git().output({"worktree", "list", "--porcelain"}), "\n")) {
    if (line.starts_with("worktree ") && system::checkout_at(line.substr(9)))
      roots.insert(system::real_path(fs::path(line.substr(9)) / prefix));
  }
  return roots;
}

class Walker {
 public:
  Walker(const analysis::BuildIndex& index, Reach& reach) : index_(index), tree_(index), reach_(reach) {}

  void change(const std::string& path, const std::string& before, const std::string& after) {
    tree_.change(path, before, after);
    if (is_missing_submodule(path)) reach_.missing_submodules.insert(path);
    if (index_.paths().contains(path)) reach_.paths.insert(path);
  }

  void arrive_at(const std::string& commit) {
    tree_.set_commit(commit);
    reach_.revisions.insert({tree_.build_files(), tree_.build_config()});
    for (const std::size_t source : tree_.take_changed_sources()) {
      for (const Measurement* m : tree_.matches_of(index_.sources()[source])) reach_.matched.insert(m->identity);
    }
  }

 private:
  const analysis::BuildIndex& index_;
  analysis::TreeState tree_;
  Reach& reach_;
};

void walk_commits(History& history, const analysis::BuildIndex& index, Reach& reach) {
  const system::Git& git = history.workspace().git();
  // Any order will do, as long as each step from one tree to the next is known; this one keeps the steps small.
  const Strings commits =
      split(git.output({"rev-list", "--topo-order", "--exclude=refs/regblame/*", "--all", "--reflog"}), "\n");
  if (commits.empty()) return;
  std::vector<std::pair<std::string, std::string>> pairs;
  for (std::size_t at = 1; at < commits.size(); ++at) pairs.emplace_back(commits[at - 1], commits[at]);
  const auto steps = git.changes(pairs);
  Walker walker(index, reach);
  for (const auto& [path, id] : history.files(commits[0])) walker.change(path, "", id);
  walker.arrive_at(commits[0]);
  for (std::size_t at = 1; at < commits.size(); ++at) {
    for (const system::FileChange& change : steps[at - 1]) walker.change(change.path, change.before, change.after);
    walker.arrive_at(commits[at]);
  }
}

Reach reach_of(History& history, const std::set<std::string>& roots) {
  const Strings& globs = history.index().build_file_globs();
  const analysis::BuildIndex index({.earlier_directories = history.builds(), .build_file_globs = globs},
                                   history.contents().measurements, {});
  Strings paths;
  for (const auto& [path, use] : index.paths()) paths.push_back(path);
  Reach reach;
  if (history.workspace().has_git()) walk_commits(history, index, reach);
  for (const std::string& root : roots) {
    Workspace workspace(history.workspace().git().in(root));
    Blobs files = workspace.blobs(paths);
    files.merge(workspace.flag_files(globs));
    Walker walker(index, reach);
    for (const auto& [path, id] : files) walker.change(path, "", id);
    walker.arrive_at("");
  }
  return reach;
}

/// Keeps those of which it can be said from here that nothing reaches them.
void keep_evaluable(analysis::Measurements& measurements, Workspace& workspace, const std::set<std::string>& roots,
                    const Reach& reach) {
  std::set<std::string> heads;
  for (const Measurement* m : measurements) heads.insert(m->head);
  heads.erase("");
  const bool has_git = workspace.has_git();
  const auto known_heads =
      has_git ? workspace.git().known_commits({heads.begin(), heads.end()}) : std::set<std::string>{};
  const bool is_shallow = has_git && workspace.git().line({"rev-parse", "--is-shallow-repository"}) == "true";
  const auto is_in_missing_submodule = [&](const std::string& path) {
    return std::ranges::any_of(reach.missing_submodules,
                               [&](const std::string& directory) { return path.starts_with(directory); });
  };
  std::erase_if(measurements, [&](const Measurement* m) {
    if (std::ranges::any_of(m->inputs.items(), is_in_missing_submodule)) return true;
    if (roots.contains(m->checkout)) return is_shallow && !known_heads.contains(m->head);
    if (!m->checkout.empty() && system::is_present(m->checkout)) return true;  // another project in the same database
    return !known_heads.contains(m->head) || !(m->commit_only || reach.paths.contains(m->source));
  });
}

/// A measurement also shows which flags its build files give, and so vouches for others.
Digest evidence_in(const Measurement& m) {
  return TextList({m.build, m.checkout, m.source, m.output, m.toolchain, to_hex(m.build_files),
                   to_hex(m.build_config.value_or(Digest{})), to_hex(outcome_of_build_config(m)),
                   m.origin == Origin::replayed ? "replayed" : ""})
      .digest();
}

}  // namespace

std::size_t answer(History& history, const protocol::CollectGarbage& question) {
  Workspace& workspace = history.workspace();
  if (system::checkout_around(workspace.root()) && !workspace.has_git())
    throw std::runtime_error("git is not installed, and without it nothing is known to be out of reach");
  const std::set<std::string> roots = working_trees(workspace);
  const Reach reach = reach_of(history, roots);

  std::set<Digest> evidence;
  analysis::Measurements dropped;
  for (const auto& m : history.contents().measurements) {
    if (m->time >= question.keep_since || reach.matched.contains(m->identity)) {
      evidence.insert(evidence_in(*m));
    } else {
      dropped.push_back(m.get());
    }
  }
  keep_evaluable(dropped, workspace, roots, reach);
  std::ranges::sort(dropped, std::greater(), &Measurement::time);
  std::erase_if(dropped, [&](const Measurement* m) {
    const bool is_of_reached_revision =
        reach.revisions.contains(m->build_files) || (m->build_config && reach.revisions.contains(*m->build_config));
    return is_of_reached_revision && reach.paths.contains(m->source) && evidence.insert(evidence_in(*m)).second;
  });
  if (!question.dry_run && !dropped.empty())
    history.query_store().write([&](storage::Store& store) { store.remove(dropped); });
  if (!question.dry_run && history.query_store().damaged_rows() > 0)
    history.query_store().write([](storage::Store& store) { store.remove_damaged_rows(); });
  return dropped.size();
}

}  // namespace regblame::daemon
