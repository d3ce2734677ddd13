#pragma once
// What bisect found for one kernel.

#include "analysis/history/answers.hpp"
#include "analysis/hunks/hunk_search.hpp"

namespace regblame::analysis {

struct Bisection {
  Finding finding;
  HunkResult lines;
  Strings remarks;
  std::optional<Upstream> upstream{};
};

}  // namespace regblame::analysis
