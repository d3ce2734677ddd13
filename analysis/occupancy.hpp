#pragma once
// What a kernel's metrics mean for how much of it a multiprocessor can hold.

#include "model/occupancy.hpp"

namespace regblame::analysis {

enum class BlockOrigin { given, budget, run, launch_site, launch_bounds, assumed };

std::string_view name_of(BlockOrigin origin);

/// How a kernel is launched.
struct BlockSize {
  std::int64_t threads = 0;
  BlockOrigin origin = BlockOrigin::given;
  MetricValue dynamic_shared_bytes{};  ///< counted as none where it is not known
};

/// Nothing for an architecture that is not in the table, or where registers are unknown.
std::optional<Occupancy> occupancy_of(const Kernel& kernel, const BlockSize& block);

/// From the fewest blocks to the most; empty for an unknown architecture.
std::vector<OccupancyThreshold> occupancy_thresholds(const Kernel& kernel, const BlockSize& block);

/// The nearest threshold with more blocks than the kernel has now.
std::optional<OccupancyThreshold> next_threshold(const Kernel& kernel, const BlockSize& block);

std::optional<std::int64_t> threads_per_sm(std::string_view arch);

/// What holds at any block size: the warps that its registers leave room for, and the thresholds of that.
std::optional<std::int64_t> warps_by_registers(const Kernel& kernel);
struct WarpThreshold {
  std::int64_t registers = 0;
  std::int64_t warps = 0;
};
std::optional<WarpThreshold> next_warp_threshold(const Kernel& kernel);
/// The blocks that its shared memory leaves room for; nothing where that is no limit.
std::optional<std::int64_t> blocks_by_shared_memory(const Kernel& kernel, const BlockSize& block);

}  // namespace regblame::analysis
