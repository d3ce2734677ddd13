#pragma once
// What a kernel's metrics, or a change in them, mean for its occupancy and its time.

#include "analysis/launch/block_size.hpp"
#include "output/format/table.hpp"

namespace regblame::output {

/// "at 1024 threads: 2 -> 1 blocks per SM; back to 2 at 32 registers (block size from a launch site)", or with no size
/// known "occupancy at most 100% -> 75%; 100% needs 32 registers or fewer".
std::string consequence(const Kernel* before, const Kernel& after, const analysis::BlockSize& size);

/// "occupancy 100% -> 75%", or "same occupancy".
std::string occupancy_change(const Kernel& before, const Kernel& after, const analysis::BlockSize& size);

/// Also where that is not known. If it does not, consequence() has nothing to say of a change.
bool changes_occupancy(const Kernel& before, const Kernel& after, const analysis::BlockSize& size);

std::string limiter_in_words(const Kernel& kernel, const Occupancy& occupancy);
/// "a launch site"; empty for a size that was given or assumed.
std::string_view origin_in_words(analysis::BlockOrigin origin);

bool has_unknown_shared(const Kernel& kernel, const analysis::BlockSize& block);

/// What is left to say once a loss of occupancy has been told: "100% needs 32 registers or fewer".
std::string way_back(const Kernel& before, const Kernel& after, const analysis::BlockSize& size);

/// "100% -> 75%", after "<=" where the launch is not fully known.
Cell occupancy_cell(const Kernel* before, const Kernel& after, const analysis::BlockSize& block);

/// Threads, blocks per SM, and occupancy.
void add_occupancy_cells(std::vector<Cell>& row, const Kernel& kernel, const analysis::BlockSize& block, Format format);

/// "12.3 us"
std::string duration_text(double nanoseconds);

/// Its share of a run's time and, where both sides were run on one kind of GPU, the time of a launch. Empty with no
/// run.
std::string timing_of(const Kernel* before, const Kernel& after);

}  // namespace regblame::output
