#pragma once
// Kernels' histories, as log shows them.

#include "analysis/history/answers.hpp"
#include "output/format/format.hpp"

namespace regblame::output {

void print_log(const analysis::KernelLog& log, Format format);

}  // namespace regblame::output
