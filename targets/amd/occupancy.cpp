#include "targets/amd/occupancy.hpp"

#include <algorithm>

namespace regblame::targets::amd {
namespace {

constexpr std::int64_t kibibyte = 1024;

/// How many SGPRs a wave may have before fewer waves fit.
enum class SgprFile { of_gfx6, of_gfx8, unlimited };

struct Processor {
  std::string_view names;  ///< each between blanks
  std::int64_t wave = 64;  ///< the usual size, for which the next two hold
  std::int64_t vgpr_file = 256;
  std::int64_t vgpr_step = 4;
  std::int64_t most_waves = 10;
  std::int64_t lds_kib = 64;      ///< of a compute unit, and the most for a block
  std::int64_t most_vgprs = 256;  ///< with the AGPRs, where they share the file
  SgprFile sgprs = SgprFile::of_gfx8;
  bool pairs_compute_units = false;  ///< of two SIMDs each, unless a kernel is built for CU mode
};

constexpr Processor cdna(std::string_view names, std::int64_t lds_kib) {
  return {.names = names, .vgpr_file = 512, .vgpr_step = 8, .most_waves = 8, .lds_kib = lds_kib, .most_vgprs = 512};
}

constexpr Processor rdna(std::string_view names, std::int64_t vgpr_file, std::int64_t vgpr_step,
                         std::int64_t most_waves) {
  return {.names = names,
          .wave = 32,
          .vgpr_file = vgpr_file,
          .vgpr_step = vgpr_step,
          .most_waves = most_waves,
          .sgprs = SgprFile::unlimited,
          .pairs_compute_units = true};
}

// All that clang 22 knows. A test holds each to what that compiler states.
constexpr Processor processors[] = {
    {.names = " gfx600 gfx601 gfx602 ", .lds_kib = 32, .sgprs = SgprFile::of_gfx6},
    {.names = " gfx700 gfx701 gfx702 gfx703 gfx704 gfx705 ", .sgprs = SgprFile::of_gfx6},
    {.names = " gfx801 gfx802 gfx803 gfx805 gfx810 gfx900 gfx902 gfx904 gfx906 gfx908 gfx909 gfx90c gfx9-generic "},
    cdna(" gfx90a gfx940 gfx941 gfx942 gfx9-4-generic ", 64),
    cdna(" gfx950 ", 160),
    rdna(" gfx1010 gfx1011 gfx1012 gfx1013 gfx10-1-generic ", 1024, 8, 20),
    rdna(" gfx1030 gfx1031 gfx1032 gfx1033 gfx1034 gfx1035 gfx1036 gfx10-3-generic ", 1024, 16, 16),
    rdna(" gfx1102 gfx1103 gfx1150 gfx1152 gfx1153 gfx11-generic ", 1024, 16, 16),
    rdna(" gfx1100 gfx1101 gfx1151 gfx1200 gfx1201 gfx12-generic ", 1536, 24, 16),
    {.names = " gfx1250 gfx1251 ",
     .wave = 32,
     .vgpr_file = 1024,
     .vgpr_step = 16,
     .most_waves = 16,
     .lds_kib = 320,
     .most_vgprs = 1024,
     .sgprs = SgprFile::unlimited},
};

const Processor* find_processor(std::string_view arch) {
  const std::string name = " " + std::string(arch.substr(0, arch.find(':'))) + " ";
  const auto* const found =
      std::ranges::find_if(processors, [&](const Processor& row) { return contains(row.names, name); });
  return found != std::end(processors) ? found : nullptr;
}

/// What the waves of a block share: a compute unit, or a pair of them.
struct Pool {
  std::int64_t simds = 4;
  std::int64_t lds_bytes = 0;
  std::int64_t barriers = 16;
};

Pool pool_of(const Processor& processor, const Kernel& kernel) {
  const std::int64_t lds_bytes = processor.lds_kib * kibibyte;
  if (!processor.pairs_compute_units) return {.lds_bytes = lds_bytes};
  if (kernel[metric::cu_mode] == 1) return {.simds = 2, .lds_bytes = lds_bytes};
  return {.lds_bytes = 2 * lds_bytes, .barriers = 32};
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

std::int64_t waves_by_sgprs(const Processor& processor, std::int64_t sgprs) {
  if (processor.sgprs == SgprFile::unlimited) return processor.most_waves;
  if (processor.sgprs == SgprFile::of_gfx6) return std::max<std::int64_t>(16 - divided_up(sgprs, 8), 5);
  if (sgprs <= 80) return 10;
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
  // Only whole blocks are resident, and each of several waves takes a barrier.
  const Pool pool = pool_of(processor, kernel);
  std::int64_t blocks = processor.most_waves * pool.simds / waves_per_block;
  limit_to(divided_up(blocks * waves_per_block, pool.simds), "warps");
  if (waves_per_block > 1) blocks = std::min(blocks, pool.barriers);
  limit_to(divided_up(blocks * waves_per_block, pool.simds), "blocks");
  if (lds > 0) blocks = lds > processor.lds_kib * kibibyte ? 0 : std::min(blocks, pool.lds_bytes / lds);
  limit_to(divided_up(blocks * waves_per_block, pool.simds), "shared_memory");
  limit_to(waves_by_sgprs(processor, kernel[metric::sgprs].value_or(0)), "sgprs");
  limit_to(waves_by_vgprs(processor, kernel, vgprs), "registers");
  occupancy.blocks = std::min(blocks, occupancy.resident * pool.simds / waves_per_block);
  occupancy.max_threads_per_block =
      std::min(occupancy.max_threads_per_block, waves_by_vgprs(processor, kernel, vgprs) * pool.simds * wave);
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
  return processor->most_waves * Pool().simds * processor->wave;
}

MetricValue most_vgprs(std::string_view arch) {
  const Processor* const processor = find_processor(arch);
  return processor != nullptr ? MetricValue(processor->most_vgprs) : std::nullopt;
}

std::string processors_in_table() {
  return "gfx600 to gfx1251";
}

}  // namespace regblame::targets::amd
