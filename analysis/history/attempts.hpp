#pragma once
// Several tries at the same unit, whether or not any was committed.

#include "analysis/history/comparison.hpp"

namespace regblame::analysis {

/// For each unit of the working tree, its last compile in this checkout against the last before that which differed in
/// any way. A unit with no such earlier one is listed, as lacking nothing.
Comparison compare_attempts(const BuildIndex& index, const TreeView& working_tree, ComparisonContext context);

/// Each compile that was made in this checkout while `head` was checked out, against its unit in `base`.
std::vector<Attempt> attempts_against(const BuildIndex& index, const TreeView& base, const std::string& head,
                                      const ComparisonContext& context);

}  // namespace regblame::analysis
