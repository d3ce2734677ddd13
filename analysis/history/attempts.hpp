#pragma once
// Two tries at the same unit, whether or not either was committed.

#include "analysis/history/comparison.hpp"

namespace regblame::analysis {

/// For each unit of the working tree, its last compile in this checkout against the last before that which differed in
/// any way. A unit with no such earlier one is listed, as lacking nothing.
Comparison compare_attempts(const BuildIndex& index, const TreeView& working_tree, ComparisonContext context);

}  // namespace regblame::analysis
