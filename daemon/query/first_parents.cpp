#include "daemon/query/first_parents.hpp"

#include <algorithm>
#include <thread>

#include "core/history/file_kinds.hpp"

namespace regblame::daemon {
namespace {

using CommitPairs = std::vector<std::pair<std::string, std::string>>;

std::string question_of(const system::Git& git, const std::string& tip, const std::string& stop) {
  return git.root().string() + " " + tip + " " + stop;
}

std::vector<core::PathChanges> changes_of(const system::Git& git, const CommitPairs& pairs) {
  std::vector<core::PathChanges> all;
  for (std::vector<system::FileChange>& files : git.changes(pairs)) {
    core::PathChanges& list = all.emplace_back();
    for (system::FileChange& file : files)
      list.push_back({std::move(file.path), std::move(file.before), std::move(file.after)});
  }
  return all;
}

/// One git for each core, where there is enough to do.
std::vector<core::PathChanges> changes_in_parallel(const system::Git& git, const CommitPairs& pairs) {
  constexpr std::size_t fewest_for_one = 1000;
  const std::size_t cores = std::clamp(std::thread::hardware_concurrency(), 1U, 8U);
  const std::size_t parts = std::clamp<std::size_t>(pairs.size() / fewest_for_one, 1, cores);
  const auto start_of = [&](std::size_t part) {
    return pairs.begin() + static_cast<std::ptrdiff_t>(pairs.size() * part / parts);
  };
  std::vector<std::future<std::vector<core::PathChanges>>> running;
  for (std::size_t part = 0; part < parts; ++part) {
    running.push_back(std::async(part == 0 ? std::launch::deferred : std::launch::async, changes_of, git,
                                 CommitPairs(start_of(part), start_of(part + 1))));
  }
  std::vector<core::PathChanges> all;
  for (auto& part : running) std::ranges::move(part.get(), std::back_inserter(all));
  return all;
}

}  // namespace

FirstParents::Line FirstParents::read(const system::Git& git, const std::string& tip, const std::string& stop) {
  const std::vector<system::CommitNode> commits = git.first_parents(tip, stop);
  const auto key = [&](const system::CommitNode& node) { return git.root().string() + node.id + node.parents[0]; };
  std::vector<core::State> found;
  CommitPairs pairs;
  std::vector<std::size_t> waiting;
  for (const system::CommitNode& node : commits) {
    core::State& state =
        found.emplace_back(core::State{node.id, node.parents.size() > 1 ? node.parents[1] : "", nullptr});
    if (node.parents.empty()) continue;
    if (const auto known = changes_.find(key(node)); known != changes_.end()) state.changes = known->second;
    if (state.changes) continue;
    pairs.emplace_back(node.parents[0], node.id);
    waiting.push_back(found.size() - 1);
  }

  std::vector<core::PathChanges> differences = changes_in_parallel(git, pairs);
  for (std::size_t at = 0; at < waiting.size(); ++at) {
    const bool is_whole = std::ranges::none_of(differences[at], core::is_missing_submodule, &core::PathChange::path);
    found[waiting[at]].changes = std::make_shared<const core::PathChanges>(std::move(differences[at]));
    if (is_whole) changes_[key(commits[waiting[at]])] = found[waiting[at]].changes;
  }
  if (commits.empty() || !commits.back().parents.empty())
    found.push_back({commits.empty() ? tip : commits.back().parents[0], "", nullptr});
  return {question_of(git, tip, stop), std::move(found)};
}

std::vector<core::State> FirstParents::states(const system::Git& git, const std::string& tip, const std::string& stop) {
  if (ahead_.valid()) {
    Line line = ahead_.get();
    if (line.question == question_of(git, tip, stop)) return std::move(line.states);
  }
  return read(git, tip, stop).states;
}

void FirstParents::read_ahead(const system::Git& git, const std::string& tip, const std::string& stop) {
  if (ahead_.valid() || !changes_.empty() || tip.empty()) return;
  ahead_ = std::async(std::launch::async, [this, git, tip, stop]() -> Line {
    try {
      return read(git, tip, stop);
    } catch (const std::runtime_error&) {
      return {};  // the question that needs it says what is wrong
    }
  });
}

}  // namespace regblame::daemon
