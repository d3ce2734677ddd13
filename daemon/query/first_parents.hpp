#pragma once
// A line of commits with what each changed. Commits never change, so that is read from git once.

#include <future>
#include <set>

#include "analysis/history/known_changes.hpp"
#include "system/git.hpp"

namespace regblame::daemon {

/// For one thread at a time.
class FirstParents {
 public:
  explicit FirstParents(fs::path changes_file) : file_(std::move(changes_file)) {}

  /// From `tip` back to the first commit that `stop` can reach, or to the root.
  std::vector<analysis::Revision> revisions(const system::Git& git, const std::string& tip, const std::string& stop);

  /// Has git begin on that, so that it works while a new daemon reads the database. Does nothing once any is known.
  void read_ahead(const system::Git& git, const std::string& tip, const std::string& stop);

 private:
  struct Line {
    std::string question;
    std::vector<analysis::Revision> revisions;
  };

  Line read(const system::Git& git, const std::string& tip, const std::string& stop);

  void load();
  void save(const system::Git& git, const std::vector<system::CommitNode>& commits) const;

  fs::path file_;
  analysis::KnownChanges changes_;  ///< without those that lack a submodule's files
  /// Not for the file: what they changed depends on what is checked out.
  std::set<std::string> moving_submodules_;
  std::future<Line> ahead_;  ///< last, so that it is waited for while the rest is still there
};

}  // namespace regblame::daemon
