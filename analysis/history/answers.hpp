#pragma once
// What the command line and the daemon tell each other of history.

#include "analysis/history/cause.hpp"
#include "analysis/history/proven.hpp"
#include "analysis/identity/pairing.hpp"
#include "analysis/kernels.hpp"
#include "model/manifest.hpp"
#include "model/trial.hpp"

namespace regblame::analysis {

/// One output of a build system. Paths are absolute.
struct ListedObject {
  std::string output;
  Strings sources;  ///< empty if it is not known to be a GPU compile
  std::string toolkit;
  std::optional<Strings> flags;
  bool required = true;  ///< the default target builds it
};

struct ObjectList {
  std::string tree;
  std::int64_t generated_at = 0;  ///< it is void if a build file has changed since
  bool just_built = false;
  std::vector<ListedObject> objects;
};

/// Commit ids. An empty `from` is the beginning of history, an empty `to` the working tree.
struct Range {
  std::string from;
  std::string to;
};

struct Export {
  std::string text;
  std::vector<Digest> identities;
  std::size_t measurements = 0;
  std::size_t annotations = 0;
};

/// What was new in an import.
struct Intake {
  std::size_t measurements = 0;
  std::size_t annotations = 0;
};

struct SkipCount {
  std::string reason;
  std::int64_t count = 0;
  Strings sources;
};

struct Overview {
  std::string build;
  Strings builds;
  std::size_t measurements = 0;
  std::size_t spooled = 0;
  std::vector<SkipCount> skips;
  Strings untracked_scripts{};  ///< in use, but neither added to git nor ignored
};

struct Snapshot {
  std::string build;  ///< empty if nothing was ever recorded
  Strings other_builds;
  Kernels kernels;
  std::vector<Unknown> unmeasured;
  Strings sources;                          ///< of the units that were measured
  std::vector<Unknown> unsure{};            ///< units whose kernels are listed, but are no grounds for a verdict
  std::vector<Measurement> measurements{};  ///< of the kernels, if they were asked for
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
  std::vector<Unknown> unmeasured_before;
  std::vector<Unknown> unmeasured_after;
  std::size_t compared = 0;  ///< kernels, the unchanged too
  Cause usual_cause{};       ///< of one revision in two builds: what differs in the most units
};

/// One compile of a unit since the last commit, against a commit.
struct Attempt {
  std::string source;
  std::int64_t time = 0;  ///< nanoseconds since 1970
  Comparison comparison;
};

struct Attempts {
  std::string build;
  std::vector<Attempt> attempts;  ///< oldest first
};

/// Who made one change of a kernel's history.
struct Attribution {
  Cause cause;
  std::optional<Commit> commit;   ///< only if it is certain
  TextList candidates;            ///< ids, newest first; thousands of kernels may share them
  std::vector<Commit> described;  ///< the first few of those
  bool uncommitted = false;       ///< changes in the working tree are a candidate too
  bool local_setting = false;     ///< so is a flag that is in no commit
  std::optional<Commit> merged_in;
  std::string good;              ///< the last commit with the old metrics
  std::string bad;               ///< the first with the new ones; empty for the working tree
  Digest change_key{};           ///< of the two measurements' files and flags and toolchain; it outlasts a rebase
  Digest flags_and_toolchain{};  ///< of the newer one
  std::vector<Proven> proven{};  ///< what bisect has shown of this change, at most one for each metric
  /// Where `commit` is a merge, those of its side that may have done it. Then `described` is the first few of these.
  TextList brought_in{};
};

/// Not a range, and not a merge that only passed another's work on.
inline bool has_one_author(const Attribution& attribution) {
  return attribution.commit && attribution.brought_in.items().empty();
}

inline constexpr std::size_t most_described_candidates = 5;

/// Of those that are to be described, only the ids are filled in.
void set_candidates(Attribution& attribution, Strings commits);
void set_brought_in(Attribution& attribution, const TextList& commits);

struct Finding {
  Metric metric = metric::registers;
  Kernel before;
  Kernel after;
  Kernel current;
  Match match = Match::symbol;
  Attribution attribution;
};

/// A kernel that an earlier measured revision did not have.
struct NewKernel {
  Kernel kernel;
  std::string since;  ///< the last commit that is known to lack it
  Attribution added_by{};
};

struct Blame {
  std::string build;
  std::vector<Finding> findings;
  Kernels steady;  ///< those that match, and never rose
  std::vector<Unknown> unmeasured;
  std::vector<NewKernel> added{};
  std::size_t undecided = 0;              ///< kernels that did not rise so far, but are not measured now
  std::vector<Finding> other_findings{};  ///< the latest increases of spills and of the stack
  bool has_history = false;               ///< more than one version was measured
};

struct LogPoint {
  Commit commit;  ///< the one that made the change if that is certain, else the first measured with these metrics
  Kernel kernel;
  std::optional<Match> match;
  Attribution attribution;
};

struct Series {
  Kernel latest;
  bool removed = false;
  std::vector<LogPoint> points;           ///< oldest first
  std::optional<Attribution> added_by{};  ///< if an earlier measured revision did not have it
  Kernels former{};                       ///< as it was under each other name, parameter list or source
};

struct KernelLog {
  std::string build;
  std::vector<Series> series;
  std::string boundary;  ///< the commit just before a range
};

/// A unit that a commit has, and that nobody measured there.
struct Gap {
  std::string commit;
  std::string source;
  std::string variant;
  std::int64_t milliseconds = 0;  ///< the longest that a compile of the unit has taken
  bool is_repeat = false;         ///< a newer gap has the same known inputs, under other build files
};

struct Gaps {
  std::string build;
  std::size_t commits = 0;
  /// Newest first. Of several with the same known inputs, only the first.
  std::vector<Gap> gaps;
};

}  // namespace regblame::analysis
