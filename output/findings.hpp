#pragma once
// Increases with their causes, as blame and bisect show them.

#include "output/kernel_tables.hpp"

namespace regblame::output {

void sort_worst_first(std::vector<core::Finding>& findings, const BlockSizes& block_size);

/// The headline, the consequence, and who did it.
void print_finding(const core::Finding& finding, const std::string& name, const core::BlockSize& block, Format format);

}  // namespace regblame::output
