#pragma once
// Occupancy, by the toolkit's own calculator. See analysis/occupancy.hpp.

#include "targets/nvidia/basics.hpp"

namespace regblame::targets::nvidia {

std::optional<Occupancy> calculate_occupancy(const Kernel& kernel, std::int64_t threads);
std::vector<OccupancyThreshold> calculate_thresholds(const Kernel& kernel, std::int64_t threads);
std::optional<std::int64_t> resident_threads(std::string_view arch);
std::string architectures_in_table();

}  // namespace regblame::targets::nvidia
