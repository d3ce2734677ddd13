#include "daemon/query/first_parents.hpp"

#include <algorithm>
#include <thread>

#include "model/file_kinds.hpp"

namespace regblame::daemon {
namespace {

/// Git reads fewer commits than this sooner than another git is started.
constexpr std::size_t many_commits = 1000;

using CommitPairs = std::vector<std::pair<std::string, std::string>>;
using FileChanges = std::vector<system::FileChange>;

std::string question_of(const system::Git& git, const std::string& tip, const std::string& stop) {
  return git.root().string() + " " + tip + " " + stop;
}

std::string key_of(const system::Git& git, const system::CommitNode& node) {
  return git.root().string() + node.id + node.parents[0];
}

std::shared_ptr<const analysis::PathChanges> path_changes(FileChanges files) {
  analysis::PathChanges list;
  for (system::FileChange& file : files)
    list.push_back({std::move(file.path), std::move(file.before), std::move(file.after)});
  return std::make_shared<const analysis::PathChanges>(std::move(list));
}

/// One git for each core, where there is enough to do.
std::vector<FileChanges> changes_in_parallel(const system::Git& git, const CommitPairs& pairs) {
  const std::size_t cores = std::clamp(std::thread::hardware_concurrency(), 1U, 8U);
  const std::size_t parts = std::clamp<std::size_t>(pairs.size() / many_commits, 1, cores);
  const auto start_of = [&](std::size_t part) {
    return pairs.begin() + static_cast<std::ptrdiff_t>(pairs.size() * part / parts);
  };
  std::vector<std::future<std::vector<FileChanges>>> running;
  for (std::size_t part = 0; part < parts; ++part) {
    running.push_back(std::async(part == 0 ? std::launch::deferred : std::launch::async, &system::Git::changes, git,
                                 CommitPairs(start_of(part), start_of(part + 1))));
  }
  std::vector<FileChanges> all;
  for (auto& part : running) std::ranges::move(part.get(), std::back_inserter(all));
  return all;
}

}  // namespace

FirstParents::Line FirstParents::read(const system::Git& git, const std::string& tip, const std::string& stop) {
  const std::vector<system::CommitNode> commits = git.first_parents(tip, stop);
  std::vector<analysis::Revision> found;
  CommitPairs pairs;
  std::vector<std::size_t> waiting;
  for (const system::CommitNode& node : commits) {
    analysis::Revision& revision =
        found.emplace_back(analysis::Revision{node.id, node.parents.size() > 1 ? node.parents[1] : "", nullptr});
    if (node.parents.empty()) continue;
    if (const auto known = changes_.find(key_of(git, node)); known != changes_.end()) revision.changes = known->second;
    if (revision.changes) continue;
    pairs.emplace_back(node.parents[0], node.id);
    waiting.push_back(found.size() - 1);
  }

  std::vector<FileChanges> differences = changes_in_parallel(git, pairs);
  for (std::size_t at = 0; at < waiting.size(); ++at) {
    const bool is_whole = std::ranges::none_of(differences[at], is_missing_submodule, &system::FileChange::path);
    found[waiting[at]].changes = path_changes(std::move(differences[at]));
    if (is_whole) changes_[key_of(git, commits[waiting[at]])] = found[waiting[at]].changes;
  }
  if (commits.empty() || !commits.back().parents.empty())
    found.push_back({commits.empty() ? tip : commits.back().parents[0], "", nullptr});
  return {question_of(git, tip, stop), std::move(found)};
}

std::vector<analysis::Revision> FirstParents::revisions(const system::Git& git, const std::string& tip,
                                                        const std::string& stop) {
  if (ahead_.valid()) {
    Line line = ahead_.get();
    if (line.question == question_of(git, tip, stop)) return std::move(line.revisions);
  }
  return read(git, tip, stop).revisions;
}

void FirstParents::read_ahead(const system::Git& git, const std::string& tip, const std::string& stop) {
  if (ahead_.valid()) ahead_.get();  // of a command that failed before it asked
  if (!changes_.empty() || tip.empty()) return;
  ahead_ = std::async(std::launch::async, [this, git, tip, stop]() -> Line {
    try {
      return read(git, tip, stop);
    } catch (const std::runtime_error&) {
      return {};  // the question that needs it says what is wrong
    }
  });
}

}  // namespace regblame::daemon
