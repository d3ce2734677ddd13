#pragma once
// What a kernel's figures, or a change in them, mean for its occupancy and its time.

#include "core/launch/block_size.hpp"
#include "output/table.hpp"

namespace regblame::output {

/// "at 1024 threads: 2 -> 1 blocks per SM; back to 2 at 32 registers (block size from a launch site)", or with no size
/// known "registers allow 64 -> 48 warps per SM; back to 64 at 32 registers".
std::string consequence(const core::Kernel* before, const core::Kernel& after, const core::BlockSize& size);

/// Also where that is not known. If it does not, consequence() has nothing to say of a change.
bool changes_occupancy(const core::Kernel& before, const core::Kernel& after, const core::BlockSize& size);

std::string limiter_in_words(const core::Kernel& kernel, const core::Occupancy& occupancy);
/// "a launch site"; empty for a size that was given or assumed.
std::string_view origin_in_words(core::BlockOrigin origin);

bool has_unknown_shared(const core::Kernel& kernel, const core::BlockSize& block);

/// "2 -> 1", or with no size known "64 -> 48 warps".
Cell blocks_cell(const core::Kernel* before, const core::Kernel& after, const core::BlockSize& block);

/// Threads, blocks per SM, and occupancy.
void add_occupancy_cells(std::vector<Cell>& row, const core::Kernel& kernel, const core::BlockSize& block,
                         Format format);

/// "12.3 us"
std::string duration_text(double nanoseconds);

/// Its share of a run's time and, where both sides were run on one kind of GPU, the time of a launch. Empty with no
/// run.
std::string timing_of(const core::Kernel* before, const core::Kernel& after);

}  // namespace regblame::output
