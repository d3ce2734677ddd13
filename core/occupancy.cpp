#include "core/occupancy.hpp"

#include "core/target.hpp"

namespace regblame::core {

std::string_view name_of(BlockOrigin origin) {
  constexpr std::string_view names[] = {"given", "budget", "launch_bounds", "assumed"};
  return names[static_cast<std::size_t>(origin)];
}

std::optional<Occupancy> occupancy_of(const Kernel& kernel, std::int64_t threads) {
  for (const Target* target : all_targets()) {
    if (auto occupancy = target->occupancy(kernel, threads)) return occupancy;
  }
  return std::nullopt;
}

std::vector<OccupancyStep> occupancy_steps(const Kernel& kernel, std::int64_t threads) {
  for (const Target* target : all_targets()) {
    if (auto steps = target->occupancy_steps(kernel, threads); !steps.empty()) return steps;
  }
  return {};
}

std::optional<OccupancyStep> next_step(const Kernel& kernel, std::int64_t threads) {
  for (const OccupancyStep& step : occupancy_steps(kernel, threads)) {
    if (step.registers < kernel[figure::registers]) return step;
  }
  return std::nullopt;
}

std::optional<std::int64_t> threads_per_sm(std::string_view arch) {
  for (const Target* target : all_targets()) {
    if (const auto threads = target->threads_per_sm(arch)) return threads;
  }
  return std::nullopt;
}

}  // namespace regblame::core
