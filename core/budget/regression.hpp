#pragma once
// What counts as worse than the base: a new or larger spill, a lost occupancy step, a kernel that no longer launches.
// Growth that costs none of these passes.

#include "core/budget/judge.hpp"
#include "core/history/answers.hpp"

namespace regblame::core {

/// `kernels` are all of the newer side, the unchanged too. A loss is accepted if the kernel's allowance covers that
/// figure, or the very figure that caused it.
Judgement regressions(const std::vector<Change>& changes, const Kernels& kernels, const Budget& budget,
                      const StatedLaunch& given);

}  // namespace regblame::core
