#pragma once
// Waves per SIMD, as the compiler counts them.

#include "targets/amd/basics.hpp"

namespace regblame::targets::amd {

std::optional<Occupancy> calculate_waves(const Kernel& kernel, std::int64_t threads);
std::vector<OccupancyThreshold> calculate_wave_thresholds(const Kernel& kernel, std::int64_t threads);
/// Of a compute unit.
std::optional<std::int64_t> resident_lanes(std::string_view arch);
MetricValue most_vgprs(std::string_view arch);
std::string processors_in_table();

}  // namespace regblame::targets::amd
