#pragma once
// What bisect found for one kernel.

#include "core/bisect/hunk_search.hpp"
#include "core/history/answers.hpp"

namespace regblame::core {

struct Bisection {
  Finding finding;
  HunkResult lines;
  Strings remarks;
  std::optional<Upstream> upstream{};
};

}  // namespace regblame::core
