#pragma once
// Kernels' histories, as log shows them.

#include "core/history/answers.hpp"
#include "output/format.hpp"

namespace regblame::output {

void print_log(const core::KernelLog& log, Format format);

}  // namespace regblame::output
