#pragma once
// Finds the commit at which a metric reached its present value, by recompiling.

#include "analysis/history/answers.hpp"
#include "system/git.hpp"

namespace regblame::engines {

/// Everywhere here, an empty commit is the working tree.
struct CommitOracle {
  /// Nothing if the commit does not compile, or lacks the kernel. May throw OutOfCompiles.
  std::function<MetricValue(const std::string& commit)> value;
  /// Whether the unit is known to read that file.
  std::function<bool(const std::string& path)> reads;
  /// What the working tree was on when the search began. The user may have gone on to another since.
  std::string head;
};

struct Culprit {
  std::string good;
  std::string bad;
  Strings candidates{};  ///< newest first; more than one if some do not compile, or the compiles ran out
  Strings parents{};     ///< of `bad`, once that is known to be the one
  std::string merged_in{};
  bool complete = true;
};

/// `good` is below `target` and `bad` is not. Goes into a merged side where the change is there.
Culprit find_commit(const system::Git& git, const std::string& good, const std::string& bad, std::int64_t target,
                    const CommitOracle& oracle);

/// Whether just one ordinary commit in between, or the working tree alone, changes a file of the unit.
bool is_one_change(const system::Git& git, const std::string& good, const std::string& bad, const CommitOracle& oracle);

/// With no measurement to start from: goes back in ever longer strides to a commit that is below `target`.
std::optional<std::string> find_lower(const system::Git& git, const std::string& bad, std::int64_t target,
                                      const CommitOracle& oracle);

}  // namespace regblame::engines
