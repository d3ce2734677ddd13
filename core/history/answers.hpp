#pragma once
// What the command line asks the daemon, and what it gets back.

#include "core/history/cause.hpp"
#include "core/identity/pairing.hpp"

namespace regblame::core {

struct Question {
  std::string root;
  std::string build;  ///< empty: the latest
  std::string arch;   ///< a glob; empty: all
  std::string pattern;
  std::string from;  ///< a commit id; empty: the beginning of history
  std::string to;    ///< a commit id; empty: the working tree
  Metric metric = Metric::registers;
  bool with_unchanged = false;
};

struct Commit {
  std::string id;
  std::string author;
  std::string date;
  std::string subject;
};

struct Unmeasured {
  std::string source;
  std::string reason;
};

struct Snapshot {
  std::string build;  ///< empty if nothing was ever recorded
  Strings other_builds;
  Kernels kernels;
  std::vector<Unmeasured> unmeasured;
  std::size_t units = 0;  ///< how many were measured
};

enum class ChangeStatus { changed, added, removed, same };
std::string_view name_of(ChangeStatus status);

struct Change {
  ChangeStatus status = ChangeStatus::same;
  std::optional<Kernel> before;
  std::optional<Kernel> after;
  std::optional<Match> match;
  Cause cause;

  /// The kernel as it is now, or as it last was.
  const Kernel& latest() const { return after ? *after : before.value(); }
};

struct Comparison {
  std::string build;
  std::vector<Change> changes;
  std::vector<Unmeasured> unmeasured_before;
  std::vector<Unmeasured> unmeasured_after;
  std::size_t compared = 0;  ///< kernels, the unchanged too
};

/// Who made one step of a kernel's history.
struct Attribution {
  Cause cause;
  std::optional<Commit> commit;    ///< only if it is certain
  std::vector<Commit> candidates;  ///< newest first
  bool uncommitted = false;        ///< changes in the working tree are a candidate too
  std::optional<Commit> merged_in;
  std::string good;  ///< the last commit with the old figures
  std::string bad;   ///< the first with the new ones; empty for the working tree
};

struct Finding {
  Metric metric = Metric::registers;
  Kernel before;
  Kernel after;
  Kernel current;
  Match match = Match::symbol;
  Attribution attribution;
};

struct Blame {
  std::string build;
  std::vector<Finding> findings;
  Kernels steady;  ///< those that match, and never rose
  std::vector<Unmeasured> unmeasured;
};

struct LogPoint {
  Commit commit;  ///< the first that was measured with these figures
  Kernel kernel;
  std::optional<Match> match;
  Attribution attribution;
};

struct Series {
  Kernel latest;
  bool removed = false;
  std::vector<LogPoint> points;  ///< oldest first
};

struct KernelLog {
  std::string build;
  std::vector<Series> series;
  std::string boundary;  ///< the commit just before a range
};

}  // namespace regblame::core
