#pragma once
// What there is to gain for a kernel, and whether a candidate gains it.

#include "analysis/occupancy.hpp"

namespace regblame::analysis {

enum class Aim { nothing, occupancy, no_spills, launching };

std::string_view name_of(Aim aim);
Aim aim_for(const Kernel& kernel, const BlockSize& block);

/// From 0 to 1. Where the block size is only assumed, what its registers allow at any.
double occupancy_share(const Kernel& kernel, const BlockSize& block);

/// The caps that give it more occupancy than it has, the nearest first.
std::vector<std::int64_t> caps_to_aim_at(const Kernel& kernel, const BlockSize& block);

/// It reaches the aim, has no spills, and its stack has not grown.
bool is_cured(const Kernel& before, const Kernel& after, const BlockSize& block);

/// To choose among kernels: those with the most come first.
double worth_of_tuning(const Kernel& kernel, const BlockSize& block);

/// "__launch_bounds__(1024) or -maxrregcount=64", in the terms of the compiler that made it.
std::string ways_to_cap(const Kernel& kernel, std::int64_t threads, std::int64_t registers);

}  // namespace regblame::analysis
