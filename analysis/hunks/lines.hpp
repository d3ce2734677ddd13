#pragma once
// The lines that bisect found behind an increase, and the compiles that prove it.

#include "analysis/hunks/patch.hpp"
#include "analysis/why/reason.hpp"
#include "model/metrics.hpp"

namespace regblame::analysis {

enum class HunkVerdict {
  single,   ///< one hunk does it
  joint,    ///< several hunks do it only together
  several,  ///< there is more than one cause
  undetermined,
};

inline constexpr std::string_view verdict_names[] = {"single", "joint", "several", "undetermined"};

inline std::string_view name_of(HunkVerdict verdict) {
  return verdict_names[static_cast<std::size_t>(verdict)];
}

/// A compile that the verdict rests on.
struct Proof {
  bool reverted = false;             ///< from the child; otherwise applied to the parent
  std::vector<std::size_t> hunks{};  ///< their places in the result
  std::size_t more_hunks = 0;        ///< that had to go with them, for it to compile
  MetricValue value{};               ///< nothing if that does not compile
};

struct HunkResult {
  HunkVerdict verdict = HunkVerdict::undetermined;
  std::vector<Hunk> hunks{};   ///< each confirmed by a compile; if undetermined, the fewest known to be enough
  std::vector<Hunk> needed{};  ///< what those take besides to compile
  std::vector<Proof> proofs{};
  /// If undetermined, or if `hunks` make only a part of the rise: the changes that its cause is among.
  std::vector<Hunk> suspects{};
  std::vector<Hunk> cleared{};   ///< if undetermined: it rises without these all the same
  bool is_from_reduced = false;  ///< the compiles were of the reduced source
  Why why{};
};

}  // namespace regblame::analysis
