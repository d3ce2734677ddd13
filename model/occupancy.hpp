#pragma once
// How much of a kernel a multiprocessor can hold.

#include "model/kernel.hpp"

namespace regblame::inline model {

inline constexpr std::int64_t largest_block = 1024;

struct Occupancy {
  std::int64_t resident = 0;  ///< blocks per SM, or what else the vendor's vocabulary counts
  double share = 0;           ///< of the warps that an SM can hold, from 0 to 1
  std::string limiter;        ///< registers, shared_memory, warps, blocks or barriers
  std::int64_t max_threads_per_block = 0;
  bool launches = false;
  std::int64_t warps_per_sm = 0;
  std::int64_t blocks = 0;
  std::int64_t idle_lanes = 0;  ///< in each block's last warp
};

/// The most registers with which an SM holds so many blocks.
struct OccupancyThreshold {
  std::int64_t registers = 0;
  std::int64_t resident = 0;
};

}  // namespace regblame::model
