#pragma once
// What counts as worse than the base: a new or larger spill, a lost occupancy step, a kernel that no longer launches.
// Growth that costs none of these passes.

#include "core/budget/judge.hpp"
#include "core/history/answers.hpp"

namespace regblame::core {

/// `judgement` is of the same kernels: what the lock file accepts is no regression.
std::vector<Violation> regressions(const std::vector<Change>& changes, const Config& config, const Judgement& judgement,
                                   std::int64_t threads);

}  // namespace regblame::core
