#pragma once
// A kernel's assembly in one version, for a comparison with another.

#include "analysis/why/why.hpp"
#include "replay/evaluator.hpp"

namespace regblame::replay {

/// It takes a compile, unless that of a reduced source kept the assembly. Nothing if the compiler gives none, or the
/// compiles have run out.
std::optional<analysis::CodeVersion> code_of(Evaluator& evaluator, const Version& version, const Variation& variation,
                                             const Kernel& kernel);

/// Whether a change of `metric` between these is small enough to be the allocator's whim.
bool may_be_noise(const Kernel& before, const Kernel& after, Metric metric);

}  // namespace regblame::replay
