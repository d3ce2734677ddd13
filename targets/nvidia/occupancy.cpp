#include "core/occupancy.hpp"

#include <cuda_occupancy.h>
#include <fmt/core.h>

#include <algorithm>

namespace regblame::core {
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

  const auto shared = static_cast<std::size_t>(std::max<std::int64_t>(kernel.shared_bytes.value_or(0), 0));
  cudaOccFuncAttributes function;
  function.maxThreadsPerBlock = most_threads;
  function.numRegs = static_cast<int>(std::clamp<std::int64_t>(registers, 0, 1024));
  function.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
  function.maxDynamicSharedSizeBytes = device.sharedMemPerBlockOptin;
  function.numBlockBarriers = static_cast<int>(std::clamp<std::int64_t>(kernel.barriers.value_or(1), 0, 64));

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

std::optional<Occupancy> occupancy_of(const Kernel& kernel, std::int64_t threads) {
  const Multiprocessor* sm = find_multiprocessor(kernel.arch);
  if (sm == nullptr || !kernel.registers) return std::nullopt;
  const auto result = calculate(*sm, kernel, *kernel.registers, threads);
  if (!result) return std::nullopt;
  const std::int64_t warps = (threads + warp_size - 1) / warp_size;
  Occupancy occupancy{result->activeBlocksPerMultiprocessor,
                      0,
                      limiter_of(result->limitingFactors),
                      most_threads,
                      false,
                      warps * warp_size - threads};
  occupancy.share = static_cast<double>(occupancy.blocks_per_sm * warps * warp_size) / sm->threads;
  std::int64_t& largest = occupancy.max_threads_per_block;
  while (largest > 0 &&
         calculate(*sm, kernel, *kernel.registers, largest).value_or(cudaOccResult{}).activeBlocksPerMultiprocessor ==
             0)
    largest -= warp_size;
  largest = std::min(largest, kernel.launch_bound.value_or(most_threads));
  occupancy.launches = occupancy.blocks_per_sm > 0 && threads <= largest;
  return occupancy;
}

std::vector<OccupancyStep> occupancy_steps(const Kernel& kernel, std::int64_t threads) {
  std::vector<OccupancyStep> steps;
  const Multiprocessor* sm = find_multiprocessor(kernel.arch);
  for (int granule = 256; sm != nullptr && granule > 0; granule -= 8) {  // registers are handed out eight at a time
    const int registers = std::min(granule, most_registers);
    const int blocks =
        calculate(*sm, kernel, registers, threads).value_or(cudaOccResult{}).activeBlocksPerMultiprocessor;
    if (blocks > (steps.empty() ? 0 : steps.back().blocks_per_sm)) steps.push_back({registers, blocks});
  }
  return steps;
}

std::optional<OccupancyStep> next_step(const Kernel& kernel, std::int64_t threads) {
  for (const OccupancyStep& step : occupancy_steps(kernel, threads)) {
    if (step.registers < kernel.registers) return step;
  }
  return std::nullopt;
}

std::optional<std::int64_t> threads_per_sm(std::string_view arch) {
  const Multiprocessor* sm = find_multiprocessor(arch);
  return sm != nullptr ? std::optional<std::int64_t>(sm->threads) : std::nullopt;
}

std::string consequence(const Kernel* before, const Kernel& after, const BlockSize& size) {
  const auto now = occupancy_of(after, size.threads);
  if (!now)
    return fmt::format("occupancy on {} is unknown",
                       after.arch.empty() ? "an unnamed architecture" : printable(after.arch));
  const auto then = before != nullptr ? occupancy_of(*before, size.threads) : std::nullopt;
  const auto step = next_step(after, size.threads);
  std::string text = fmt::format("at {} threads{}: ", size.threads, size.origin == "assumed" ? " (assumed)" : "");
  const std::string blocks = count_of(static_cast<std::size_t>(now->blocks_per_sm), "block");
  if (!now->launches) {
    text += fmt::format("cannot launch; the largest block is {} threads", now->max_threads_per_block);
    return step && now->blocks_per_sm == 0 ? fmt::format("{}; it launches at {} registers", text, step->registers)
                                           : text;
  }
  if (then && then->blocks_per_sm != now->blocks_per_sm) {
    text += fmt::format("{} -> {} blocks per SM", then->blocks_per_sm, now->blocks_per_sm);
  } else {
    text += fmt::format("{}{} per SM", then ? "still " : "", blocks);
  }
  if (step) {
    const bool back = then && then->blocks_per_sm == step->blocks_per_sm;
    text += fmt::format("; {}{} at {} registers", back ? "back to " : "", step->blocks_per_sm, step->registers);
  } else if (now->limiter != "warps") {
    text += ", limited by " +
            (now->limiter == "blocks" ? "the most blocks an SM can hold" : replace_all(now->limiter, "_", " "));
  }
  if (now->max_threads_per_block < after.launch_bound.value_or(most_threads))
    text += fmt::format("; largest block {}", now->max_threads_per_block);
  if (now->idle_lanes > 0)
    text += fmt::format("; {} idle in each block", count_of(static_cast<std::size_t>(now->idle_lanes), "lane"));
  return text;
}

}  // namespace regblame::core
