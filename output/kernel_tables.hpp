#pragma once
// Tables of kernels and of changes, worst first.

#include "core/history/answers.hpp"
#include "core/occupancy.hpp"
#include "output/table.hpp"

namespace regblame::output {

using BlockSizes = std::function<core::BlockSize(const core::Kernel&)>;

void sort_worst_first(core::Kernels& kernels);
void sort_worst_first(std::vector<core::Change>& changes);

/// With `grouped`, a template with many instances shows its worst, and a summary of the rest.
void print_kernels(const core::Kernels& kernels, Format format, bool grouped);

/// With `grouped`, instances that did not get worse are summed up. One that got worse is never hidden.
void print_changes(const std::vector<core::Change>& changes, Format format, const BlockSizes& block_size, bool grouped);

/// "2 worse, 1 better, 3 added, 40 unchanged"
std::string totals_of(const core::Comparison& comparison);

bool got_worse(const core::Change& change);

}  // namespace regblame::output
