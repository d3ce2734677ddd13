#pragma once
// What the hunk search proved, as sets of edits, and how that is shown as hunks.

#include "analysis/hunks/lines.hpp"
#include "analysis/hunks/tried_subsets.hpp"

namespace regblame::analysis {

/// Edits that raise the metric when they are applied to the parent.
struct RaisingEdits {
  Selection all;
  Selection cause;  ///< the rest is there for it to compile
};

struct ProvedEdits {
  std::vector<RaisingEdits> causes{};  ///< each was compiled by itself; none if the compiles ran out first
  Selection fewest{};                  ///< known to make the whole rise
  Selection whole{};                   ///< the edits that were searched
  Selection rest{};                    ///< those that were compiled with the causes reverted
  Selection rewrite{};                 ///< if the causes make only a part of the rise, the edits that make all of it
};

/// Neighbours are one hunk unless each was seen to compile without the other.
std::vector<Hunk> hunks_of(const Patch& patch, const TriedSubsets& tried, const Selection& selection);

/// `is_one_unit`: the fewest edits lie in one hunk and one definition.
HunkResult result_of(const Patch& patch, const TriedSubsets& tried, const ProvedEdits& proved, bool is_one_unit);

}  // namespace regblame::analysis
