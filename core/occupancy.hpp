#pragma once
// What a kernel's figures mean for how much of it a multiprocessor can hold.

#include "core/kernel.hpp"

namespace regblame::core {

struct Occupancy {
  std::int64_t blocks_per_sm = 0;
  double share = 0;     ///< of the warps that an SM can hold, from 0 to 1
  std::string limiter;  ///< registers, shared_memory, warps, blocks or barriers
  std::int64_t max_threads_per_block = 0;
  bool launches = false;
  std::int64_t idle_lanes = 0;  ///< in each block's last warp
};

/// Nothing for an architecture that is not in the table, or where registers are unknown.
std::optional<Occupancy> occupancy_of(const Kernel& kernel, std::int64_t threads);

/// The most registers with which an SM holds so many blocks.
struct OccupancyStep {
  std::int64_t registers = 0;
  std::int64_t blocks_per_sm = 0;
};

/// From the fewest blocks to the most; empty for an unknown architecture.
std::vector<OccupancyStep> occupancy_steps(const Kernel& kernel, std::int64_t threads);

/// The nearest step with more blocks than the kernel has now.
std::optional<OccupancyStep> next_step(const Kernel& kernel, std::int64_t threads);

std::optional<std::int64_t> threads_per_sm(std::string_view arch);

inline constexpr std::int64_t largest_block = 1024;

enum class BlockOrigin { given, budget, launch_bounds, assumed };
std::string_view name_of(BlockOrigin origin);

struct BlockSize {
  std::int64_t threads = 0;
  BlockOrigin origin = BlockOrigin::given;
};

}  // namespace regblame::core
