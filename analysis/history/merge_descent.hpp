#pragma once
// From a merge to the commit of its merged side that made a change. blame goes by records, and bisect by compiles.

#include <optional>

namespace regblame::analysis {

template <class Culprit>
struct MergeDescent {
  Culprit culprit;
  std::optional<Culprit> merge{};  ///< that brought it to the main line; nothing if no side was entered
};

/// `in_merged_side` gives the culprit in a merge's side, or nothing if it is no merge or that side does not show the
/// same change. Then the merge itself is the answer.
template <class Culprit, class InMergedSide>
MergeDescent<Culprit> descend_into_merges(Culprit start, InMergedSide in_merged_side) {
  MergeDescent<Culprit> descent{.culprit = std::move(start)};
  while (std::optional<Culprit> inner = in_merged_side(descent.culprit)) {
    if (!descent.merge) descent.merge = std::move(descent.culprit);
    descent.culprit = std::move(*inner);
  }
  return descent;
}

}  // namespace regblame::analysis
