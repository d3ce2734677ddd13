#pragma once
// What blame found, in each format.

#include "output/kernel_tables.hpp"

namespace regblame::output {

void print_blame(const core::Blame& blame, Format format, const BlockSizes& block_size);

}  // namespace regblame::output
