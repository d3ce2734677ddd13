#pragma once
// What counts as worse than the base: more spills, less occupancy, a kernel that cannot launch, a larger stack.
// Each side is judged at its own launch size. Growth that costs none of these passes.

#include "analysis/budget/judge.hpp"
#include "analysis/history/answers.hpp"

namespace regblame::analysis {

/// The base's kernels as the head's toolchain compiles them, by the key_of() that they have in the base.
using RecompiledKernels = std::map<Strings, Kernel>;

/// `kernels` are all of the newer side, the unchanged too. A loss is accepted if the kernel's allowance covers that
/// metric, or the very metric that caused it. A loss under a new toolchain is the toolchain's, and only a warning,
/// unless it also shows against `recompiled`.
Judgement regressions(const std::vector<Change>& changes, const Kernels& kernels, const Budget& budget,
                      const StatedLaunch& given, const RecompiledKernels& recompiled = {});

}  // namespace regblame::analysis
