#pragma once
// What blame found, in each format.

#include "output/text/kernel_tables.hpp"

namespace regblame::output {

/// The findings are sorted, worst first. With `folds`, the harmless ones get one line of text together.
void print_blame(const analysis::Blame& blame, Format format, const BlockSizes& block_size, bool folds);

}  // namespace regblame::output
