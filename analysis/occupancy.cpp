#include "analysis/occupancy.hpp"

#include "model/target.hpp"
#include "targets/registry.hpp"

namespace regblame::analysis {

namespace {

/// One warp for each of an SM's four schedulers, so that neither the size of a block nor their number is a limit.
constexpr BlockSize four_warps{.threads = 128};

/// Its metrics alone.
Kernel with_dynamic_shared(const Kernel& kernel, const BlockSize& block) {
  Kernel launched;
  launched.arch = kernel.arch;
  launched.metrics = kernel.metrics;
  if (block.dynamic_shared_bytes)
    launched[metric::shared_bytes] = kernel[metric::shared_bytes].value_or(0) + *block.dynamic_shared_bytes;
  return launched;
}

Kernel with_registers_alone(const Kernel& kernel) {
  Kernel bare = with_dynamic_shared(kernel, {});
  for (const Metric id : {metric::shared_bytes, metric::barriers, metric::launch_bound}) bare[id].reset();
  return bare;
}

}  // namespace

std::optional<std::int64_t> warps_by_registers(const Kernel& kernel) {
  const std::optional<Occupancy> occupancy = occupancy_of(with_registers_alone(kernel), four_warps);
  return occupancy ? std::optional(occupancy->warps_per_sm) : std::nullopt;
}

std::optional<WarpThreshold> next_warp_threshold(const Kernel& kernel) {
  Kernel bare = with_registers_alone(kernel);
  const std::optional<OccupancyThreshold> threshold = next_threshold(bare, four_warps);
  if (!threshold) return std::nullopt;
  bare[metric::registers] = threshold->registers;
  return WarpThreshold{.registers = threshold->registers, .warps = warps_by_registers(bare).value_or(0)};
}

std::optional<std::int64_t> blocks_by_shared_memory(const Kernel& kernel, const BlockSize& block) {
  Kernel bare = with_dynamic_shared(kernel, block);
  bare[metric::registers] = 1;
  const std::optional<Occupancy> occupancy = occupancy_of(bare, {.threads = 1});
  return occupancy && occupancy->limiter == "shared_memory" ? std::optional(occupancy->blocks) : std::nullopt;
}

std::string_view name_of(BlockOrigin origin) {
  constexpr std::string_view names[] = {"given", "budget", "run", "launch_site", "launch_bounds", "assumed"};
  return names[static_cast<std::size_t>(origin)];
}

std::optional<Occupancy> occupancy_of(const Kernel& kernel, const BlockSize& block) {
  for (const Target* target : targets::all_targets()) {
    if (auto occupancy = target->occupancy(with_dynamic_shared(kernel, block), block.threads)) return occupancy;
  }
  return std::nullopt;
}

std::vector<OccupancyThreshold> occupancy_thresholds(const Kernel& kernel, const BlockSize& block) {
  for (const Target* target : targets::all_targets()) {
    if (auto thresholds = target->occupancy_thresholds(with_dynamic_shared(kernel, block), block.threads);
        !thresholds.empty())
      return thresholds;
  }
  return {};
}

std::optional<OccupancyThreshold> next_threshold(const Kernel& kernel, const BlockSize& block) {
  for (const OccupancyThreshold& threshold : occupancy_thresholds(kernel, block)) {
    if (threshold.registers < kernel[metric::registers]) return threshold;
  }
  return std::nullopt;
}

std::optional<std::int64_t> threads_per_sm(std::string_view arch) {
  for (const Target* target : targets::all_targets()) {
    if (const auto threads = target->threads_per_sm(arch)) return threads;
  }
  return std::nullopt;
}

}  // namespace regblame::analysis
