#pragma once
// Which block size occupancy is worked out for, and how much a change matters at it.

#include "analysis/occupancy.hpp"

namespace regblame::analysis {

/// With no block size known, only what holds at each of these is an error.
inline constexpr std::int64_t usual_block_sizes[] = {128, 256, 512, 1024};

/// What the user has said of a launch, on the command line or in a rule.
struct StatedLaunch {
  MetricValue threads{};
  MetricValue dynamic_shared_bytes{};
};

/// Every shape with which it is launched: by the command line, else a rule, a run, the launch sites, or its launch
/// bounds. With none of those, 256 threads are assumed.
std::vector<BlockSize> block_sizes_of(const Kernel& kernel, const StatedLaunch& given, const StatedLaunch& ruled);

/// That at which it lost most since `before`, if there is one; of equals, that with the least occupancy.
BlockSize worst_of(const std::vector<BlockSize>& sizes, const Kernel& kernel, const Kernel* before);

/// From the least to the greatest.
enum class Harm { none, stack, occupancy, spills, cannot_launch };

/// Growth on an architecture whose limits are not known counts as lost occupancy.
Harm harm_of(const Kernel& before, const Kernel& after, const BlockSize& block);

}  // namespace regblame::analysis
