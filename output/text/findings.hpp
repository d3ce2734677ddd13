#pragma once
// Increases with their causes, as blame and bisect show them.

#include "output/text/kernel_tables.hpp"

namespace regblame::output {

/// Whether the metric is back at or below what it was.
bool is_undone(const analysis::Finding& finding);

void sort_worst_first(std::vector<analysis::Finding>& findings, const BlockSizes& block_size);

/// The headline, the consequence, and who did it.
void print_finding(const analysis::Finding& finding, const std::string& name, const analysis::BlockSize& block,
                   Format format);

}  // namespace regblame::output
