#include "targets/nvidia/occupancy.hpp"

#include <cuda_occupancy.h>
#include <fmt/core.h>

#include <algorithm>

namespace regblame::targets::nvidia {
namespace {

constexpr int warp_size = 32;
constexpr int most_threads = 1024;
constexpr int most_registers = 255;
constexpr std::size_t kib = 1024;

struct Multiprocessor {
  int arch;
  int threads;
  std::size_t shared_kib;
  int registers_per_block = 65536;
};

// sm_60 and later are from libcu++'s cuda::arch_traits in CUDA 13.2; sm_5x, sm_72 and sm_101 (renamed sm_110) are from
// the CUDA C++ Programming Guide's table of technical specifications. The most blocks per SM are in cuda_occupancy.h.
constexpr Multiprocessor multiprocessors[] = {
    {50, 2048, 64},        {52, 2048, 96},   {53, 2048, 64, 32768}, {60, 2048, 64},   {61, 2048, 96},
    {62, 2048, 64, 32768}, {70, 2048, 96},   {72, 2048, 96},        {75, 1024, 64},   {80, 2048, 164},
    {86, 1536, 100},       {87, 1536, 164},  {88, 1536, 100},       {89, 1536, 100},  {90, 2048, 228},
    {100, 2048, 228},      {101, 1536, 228}, {103, 2048, 228},      {110, 1536, 228}, {120, 1536, 100},
    {121, 1536, 100},
};

const Multiprocessor* find_multiprocessor(std::string_view arch) {
  const auto* const found = std::ranges::find(multiprocessors, arch_number(arch).value_or(0), &Multiprocessor::arch);
  return found != std::end(multiprocessors) ? found : nullptr;
}

std::optional<cudaOccResult> calculate(const Multiprocessor& sm, const Kernel& kernel, std::int64_t registers,
                                       std::int64_t threads) {
  cudaOccDeviceProp device;
  device.computeMajor = sm.arch / 10;
  device.computeMinor = sm.arch % 10;
  device.maxThreadsPerBlock = most_threads;
  device.maxThreadsPerMultiprocessor = sm.threads;
  device.regsPerBlock = sm.registers_per_block;
  device.regsPerMultiprocessor = 65536;
  device.warpSize = warp_size;
  device.numSms = 1;
  device.sharedMemPerBlock = 48 * kib;
  device.sharedMemPerMultiprocessor = sm.shared_kib * kib;
  device.reservedSharedMemPerBlock = sm.arch >= 80 ? kib : 0;
  device.sharedMemPerBlockOptin =
      sm.arch >= 70 ? device.sharedMemPerMultiprocessor - device.reservedSharedMemPerBlock : 48 * kib;

  const auto shared = static_cast<std::size_t>(std::max<std::int64_t>(kernel[metric::shared_bytes].value_or(0), 0));
  cudaOccFuncAttributes function;
  function.maxThreadsPerBlock = most_threads;
  function.numRegs = static_cast<int>(std::clamp<std::int64_t>(registers, 0, 1024));
  function.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
  function.maxDynamicSharedSizeBytes = device.sharedMemPerBlockOptin;
  function.numBlockBarriers = static_cast<int>(std::clamp<std::int64_t>(kernel[metric::barriers].value_or(1), 0, 64));

  const cudaOccDeviceState state;
  cudaOccResult result{};
  if (shared > device.sharedMemPerBlockOptin) {
    result.limitingFactors = OCC_LIMIT_SHARED_MEMORY;
    return result;
  }
  const int block = static_cast<int>(std::clamp<std::int64_t>(threads, 1, most_threads + 1));
  if (cudaOccMaxActiveBlocksPerMultiprocessor(&result, &device, &function, &state, block, shared) != CUDA_OCC_SUCCESS)
    return std::nullopt;
  return result;
}

/// Where the SM is full anyway, the registers limit nothing, though no more blocks would fit by them either.
std::string limiter_of(unsigned factors) {
  if ((factors & OCC_LIMIT_WARPS) != 0) return "warps";
  if ((factors & OCC_LIMIT_BLOCKS) != 0) return "blocks";
  if ((factors & OCC_LIMIT_SHARED_MEMORY) != 0) return "shared_memory";
  return (factors & OCC_LIMIT_REGISTERS) != 0 ? "registers" : "barriers";
}

}  // namespace

std::optional<Occupancy> calculate_occupancy(const Kernel& kernel, std::int64_t threads) {
  const Multiprocessor* sm = find_multiprocessor(kernel.arch);
  if (sm == nullptr || !kernel[metric::registers]) return std::nullopt;
  const auto result = calculate(*sm, kernel, *kernel[metric::registers], threads);
  if (!result) return std::nullopt;
  const std::int64_t warps = (threads + warp_size - 1) / warp_size;
  Occupancy occupancy{.resident = result->activeBlocksPerMultiprocessor,
                      .limiter = limiter_of(result->limitingFactors),
                      .max_threads_per_block = most_threads,
                      .idle_lanes = warps * warp_size - threads};
  occupancy.blocks = occupancy.resident;
  occupancy.warps_per_sm = occupancy.resident * warps;
  occupancy.share = static_cast<double>(occupancy.resident * warps * warp_size) / sm->threads;
  std::int64_t& largest = occupancy.max_threads_per_block;
  while (largest > 0 && calculate(*sm, kernel, *kernel[metric::registers], largest)
                                .value_or(cudaOccResult{})
                                .activeBlocksPerMultiprocessor == 0)
    largest -= warp_size;
  largest = std::min(largest, kernel[metric::launch_bound].value_or(most_threads));
  occupancy.launches = occupancy.resident > 0 && threads <= largest;
  return occupancy;
}

std::vector<OccupancyThreshold> calculate_thresholds(const Kernel& kernel, std::int64_t threads) {
  std::vector<OccupancyThreshold> thresholds;
  const Multiprocessor* sm = find_multiprocessor(kernel.arch);
  for (int granule = 256; sm != nullptr && granule > 0; granule -= 8) {  // registers are handed out eight at a time
    const int registers = std::min(granule, most_registers);
    const int blocks =
        calculate(*sm, kernel, registers, threads).value_or(cudaOccResult{}).activeBlocksPerMultiprocessor;
    if (blocks > (thresholds.empty() ? 0 : thresholds.back().resident)) thresholds.push_back({registers, blocks});
  }
  return thresholds;
}

std::optional<std::int64_t> resident_threads(std::string_view arch) {
  const Multiprocessor* sm = find_multiprocessor(arch);
  return sm != nullptr ? std::optional<std::int64_t>(sm->threads) : std::nullopt;
}

std::string architectures_in_table() {
  return fmt::format("sm_{} to sm_{}", std::begin(multiprocessors)->arch, std::rbegin(multiprocessors)->arch);
}

}  // namespace regblame::targets::nvidia
