#include "targets/amd/occupancy.hpp"

#include <algorithm>

namespace regblame::targets::amd {
namespace {

constexpr std::int64_t simds = 4;
constexpr std::int64_t kibibyte = 1024;

struct Processor {
  std::string_view name;
  std::int64_t wave;  ///< the usual size, for which the next two hold
  std::int64_t vgpr_file;
  std::int64_t vgpr_step;
  std::int64_t most_waves;
  std::int64_t lds_pool_kib;
  std::int64_t lds_per_block_kib = 64;
  std::int64_t most_vgprs = 256;  ///< with the AGPRs, where they share the file
};

// From IsaInfo in LLVM's AMDGPUBaseInfo.cpp.
constexpr Processor processors[] = {
    {"gfx906", 64, 256, 4, 10, 64},           {"gfx908", 64, 256, 4, 10, 64},
    {"gfx90a", 64, 512, 8, 8, 64, 64, 512},   {"gfx942", 64, 512, 8, 8, 64, 64, 512},
    {"gfx950", 64, 512, 8, 8, 160, 160, 512}, {"gfx1030", 32, 1024, 16, 16, 128},
    {"gfx1100", 32, 1536, 24, 16, 128},       {"gfx1102", 32, 1024, 16, 16, 128},
    {"gfx1201", 32, 1536, 24, 16, 128},
};

const Processor* find_processor(std::string_view arch) {
  const auto* const found = std::ranges::find(processors, arch.substr(0, arch.find(':')), &Processor::name);
  return found != std::end(processors) ? found : nullptr;
}

std::int64_t divided_up(std::int64_t value, std::int64_t by) {
  return (value + by - 1) / by;
}

/// A wave of twice the usual size takes two registers for each.
std::int64_t wave_size(const Processor& processor, const Kernel& kernel) {
  return kernel[metric::wavefront_size] == 64 ? 64 : processor.wave;
}

std::int64_t waves_by_vgprs(const Processor& processor, const Kernel& kernel, std::int64_t vgprs) {
  const std::int64_t taken = std::max<std::int64_t>(vgprs, 1) * wave_size(processor, kernel) / processor.wave;
  return processor.vgpr_file / (divided_up(taken, processor.vgpr_step) * processor.vgpr_step);
}

/// From gfx10 on, every wave has all its SGPRs.
std::int64_t waves_by_sgprs(const Processor& processor, std::int64_t sgprs) {
  if (!processor.name.starts_with("gfx9") || sgprs <= 80) return processor.most_waves;
  if (sgprs <= 88) return 9;
  return sgprs <= 100 ? 8 : 7;
}

Occupancy occupancy_at(const Processor& processor, const Kernel& kernel, std::int64_t vgprs, std::int64_t threads) {
  const std::int64_t wave = wave_size(processor, kernel);
  const std::int64_t waves_per_block = divided_up(std::max<std::int64_t>(threads, 1), wave);
  const std::int64_t lds = kernel[metric::shared_bytes].value_or(0);
  Occupancy occupancy{.resident = processor.most_waves,
                      .limiter = "warps",
                      .max_threads_per_block = kernel[metric::launch_bound].value_or(largest_block),
                      .idle_lanes = waves_per_block * wave - threads};
  const auto limit_to = [&](std::int64_t waves, const char* limiter) {
    if (waves >= occupancy.resident) return;
    occupancy.resident = waves;
    occupancy.limiter = limiter;
  };
  if (lds > 0) {
    occupancy.blocks = lds > processor.lds_per_block_kib * kibibyte ? 0 : processor.lds_pool_kib * kibibyte / lds;
    limit_to(divided_up(occupancy.blocks * waves_per_block, simds), "shared_memory");
  }
  limit_to(waves_by_sgprs(processor, kernel[metric::sgprs].value_or(0)), "sgprs");
  limit_to(waves_by_vgprs(processor, kernel, vgprs), "registers");
  if (occupancy.limiter != "shared_memory") occupancy.blocks = occupancy.resident * simds / waves_per_block;
  occupancy.max_threads_per_block =
      std::min(occupancy.max_threads_per_block, waves_by_vgprs(processor, kernel, vgprs) * simds * wave);
  occupancy.warps_per_sm = occupancy.resident;
  occupancy.share = static_cast<double>(occupancy.resident) / static_cast<double>(processor.most_waves);
  occupancy.launches = occupancy.resident > 0 && threads <= occupancy.max_threads_per_block;
  return occupancy;
}

}  // namespace

std::optional<Occupancy> calculate_waves(const Kernel& kernel, std::int64_t threads) {
  const Processor* const processor = find_processor(kernel.arch);
  if (processor == nullptr || !kernel[metric::registers]) return std::nullopt;
  return occupancy_at(*processor, kernel, *kernel[metric::registers], threads);
}

std::vector<OccupancyThreshold> calculate_wave_thresholds(const Kernel& kernel, std::int64_t threads) {
  std::vector<OccupancyThreshold> thresholds;
  const Processor* const processor = find_processor(kernel.arch);
  for (std::int64_t vgprs = most_vgprs(kernel.arch).value_or(0); processor != nullptr && vgprs > 0; vgprs -= 4) {
    const std::int64_t waves = occupancy_at(*processor, kernel, vgprs, threads).resident;
    if (waves > (thresholds.empty() ? 0 : thresholds.back().resident)) thresholds.push_back({vgprs, waves});
  }
  return thresholds;
}

std::optional<std::int64_t> resident_lanes(std::string_view arch) {
  const Processor* const processor = find_processor(arch);
  if (processor == nullptr) return std::nullopt;
  return processor->most_waves * simds * processor->wave;
}

MetricValue most_vgprs(std::string_view arch) {
  const Processor* const processor = find_processor(arch);
  return processor != nullptr ? MetricValue(processor->most_vgprs) : std::nullopt;
}

std::string processors_in_table() {
  Strings names;
  for (const Processor& processor : processors) names.emplace_back(processor.name);
  return join(names, ", ");
}

}  // namespace regblame::targets::amd
