#include "analysis/tune/aim.hpp"

#include <fmt/format.h>

#include "analysis/names/name.hpp"
#include "analysis/vocabulary.hpp"
#include "model/suffixes.hpp"
#include "toolchains/registry.hpp"

namespace regblame::analysis {

std::string_view name_of(Aim aim) {
  constexpr std::string_view names[] = {"nothing", "occupancy", "no_spills", "launching"};
  return names[static_cast<std::size_t>(aim)];
}

Aim aim_for(const Kernel& kernel, const BlockSize& block) {
  const std::optional<Occupancy> occupancy = occupancy_of(kernel, block);
  if (occupancy && !occupancy->launches && block.origin != BlockOrigin::assumed) return Aim::launching;
  if (spills_of(kernel) > 0) return Aim::no_spills;
  return caps_to_aim_at(kernel, block).empty() ? Aim::nothing : Aim::occupancy;
}

double occupancy_share(const Kernel& kernel, const BlockSize& block) {
  if (block.origin != BlockOrigin::assumed) {
    const Occupancy occupancy = occupancy_of(kernel, block).value_or(Occupancy{});
    return occupancy.launches ? occupancy.share : 0;
  }
  Kernel lightest = kernel;
  lightest[metric::registers] = 1;
  return static_cast<double>(warps_by_registers(kernel).value_or(0)) /
         static_cast<double>(warps_by_registers(lightest).value_or(1));
}

std::vector<std::int64_t> caps_to_aim_at(const Kernel& kernel, const BlockSize& block) {
  std::vector<std::int64_t> caps;
  Kernel capped = kernel;
  if (block.origin == BlockOrigin::assumed) {
    while (const std::optional<WarpThreshold> next = next_warp_threshold(capped))
      capped[metric::registers] = caps.emplace_back(next->registers);
    return caps;
  }
  for (const OccupancyThreshold& threshold : occupancy_thresholds(kernel, block)) {
    capped[metric::registers] = threshold.registers;
    if (occupancy_share(capped, block) > occupancy_share(kernel, block)) caps.push_back(threshold.registers);
  }
  return caps;
}

bool is_cured(const Kernel& before, const Kernel& after, const BlockSize& block) {
  if (!after[metric::registers] || spills_of(after) > 0 || after[metric::stack_bytes] > before[metric::stack_bytes])
    return false;
  const double floor = aim_for(before, block) == Aim::no_spills ? 0 : occupancy_share(before, block);
  return occupancy_share(after, block) > floor;
}

double worth_of_tuning(const Kernel& kernel, const BlockSize& block) {
  const Aim aim = aim_for(kernel, block);
  if (aim != Aim::occupancy)
    return aim == Aim::nothing ? 0 : 1000.0 * static_cast<double>(aim) + share_of_time(kernel).value_or(0);
  // The gain in occupancy for each register that must go, by its share of a run's time where that is known.
  Kernel capped = kernel;
  const std::int64_t cap = caps_to_aim_at(kernel, block).front();
  capped[metric::registers] = cap;
  const auto excess = static_cast<double>(kernel[metric::registers].value_or(0) - cap);
  const double gain = occupancy_share(capped, block) / std::max(occupancy_share(kernel, block), 0.01) - 1;
  return gain / (excess + 4) * (0.01 + share_of_time(kernel).value_or(0));
}

std::string ways_to_cap(const Kernel& kernel, std::int64_t threads, std::int64_t registers) {
  Strings ways;
  if (parse_name(kernel.symbol).positions.empty() && !code_suffix_of(kernel.source).is_fortran)
    ways.push_back(fmt::format("__launch_bounds__({})", threads));
  const Strings flags = toolchains::toolchain_with_version(kernel.toolchain).cap_flags(registers, false);
  if (!flags.empty() && !kernel[metric::sgprs]) ways.push_back(flags.front());
  return ways.empty() ? "see 'regblame tune'" : join(ways, " or ");
}

}  // namespace regblame::analysis
