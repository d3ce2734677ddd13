#include "targets/nvidia/reading.hpp"

#include <fmt/format.h>

#include "targets/nvidia/occupancy.hpp"

namespace regblame::targets::nvidia {
namespace {

void add_local_memory(Strings& lines, const Kernel& kernel) {
  const MetricValue spills = value_of(kernel, metric::spill_bytes);
  if (spills > 0) {
    lines.push_back(fmt::format(
        "Spills: {} bytes of stores and {} of loads{}. These values did not fit in registers. The bytes "
        "count instructions, not how often they run.",
        kernel[metric::spill_store_bytes].value_or(0), kernel[metric::spill_load_bytes].value_or(0),
        kernel[metric::callee_spill_bytes] > 0
            ? fmt::format(", and {} in functions that it calls", kernel[metric::callee_spill_bytes].value_or(0))
            : ""));
  }
  if (const std::int64_t stack = kernel[metric::stack_bytes].value_or(0); stack > 0) {
    const char* const holds = spills == 0 ? ", and no spills. Without spills, a stack holds arrays indexed at run "
                                            "time, call frames or the slow path of a math function"
                                          : ". A stack holds spills, arrays indexed at run time and call frames";
    const auto resident = resident_threads(kernel.arch);
    lines.push_back(fmt::format(
        "Stack (STACK): {} bytes of local memory for each thread{}.{}", stack, holds,
        resident ? fmt::format(" It reserves {} KiB of GPU memory per SM.", (stack * *resident + 1023) / 1024) : ""));
  }
  if (kernel[metric::local_bytes] > 0)
    lines.push_back(fmt::format("Local memory (LOCAL): {} bytes for each thread, outside the stack.",
                                kernel[metric::local_bytes].value_or(0)));
  if (!spills && kernel[metric::stack_bytes] > 0)
    lines.emplace_back("Spills: unknown. They are part of STACK, and LOCAL stays 0 for them.");
}

}  // namespace

Strings metrics_in_words(const Kernel& kernel) {
  Strings lines;
  add_local_memory(lines, kernel);
  if (kernel[metric::shared_bytes] > 0) {
    lines.push_back(
        fmt::format("Shared memory (SHARED): {} bytes for each block. A launch may add dynamic shared memory.",
                    kernel[metric::shared_bytes].value_or(0)));
  }
  if (kernel[metric::constant_bytes] > 0) {
    lines.push_back(fmt::format(
        "Constant memory (CONSTANT[0] and others): {} bytes. It holds parameters and literals, and costs no occupancy.",
        kernel[metric::constant_bytes].value_or(0)));
  }
  return lines;
}

}  // namespace regblame::targets::nvidia
