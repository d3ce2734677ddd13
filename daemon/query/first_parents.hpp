#pragma once
// A line of commits with what each changed. Commits never change, so that is read from git once.

#include <future>
#include <set>

#include "analysis/history/timeline.hpp"
#include "system/git.hpp"

namespace regblame::daemon {

/// For one thread at a time.
class FirstParents {
 public:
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

  /// By root, commit and parent; without those that lack a submodule's files.
  std::unordered_map<std::string, std::shared_ptr<const analysis::PathChanges>> changes_;
  std::future<Line> ahead_;  ///< last, so that it is waited for while the rest is still there
};

}  // namespace regblame::daemon
