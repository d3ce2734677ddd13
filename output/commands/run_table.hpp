#pragma once
// A run's kernels by their share of the GPU's time.

#include "analysis/launch/run.hpp"

namespace regblame::output {

/// `recorded` are the kernels of the working tree. Without `all`, those that took next to no time are summed up.
void print_run(const analysis::Run& run, const Kernels& recorded, bool all);

}  // namespace regblame::output
