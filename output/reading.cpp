#include "output/reading.hpp"

#include <fmt/core.h>
#include "core/target.hpp"
#include "output/diagnostics.hpp"

namespace regblame::output {

using namespace core;

namespace {

void add_registers(Strings& lines, const Kernel& kernel, std::int64_t registers, const BlockSize& block) {
  const auto occupancy = occupancy_of(kernel, block);
  const bool has_step =
      block.origin == BlockOrigin::assumed ? next_warp_step(kernel).has_value() : next_step(kernel, block).has_value();
  const bool free = occupancy && occupancy->launches && !has_step;
  lines.push_back(fmt::format("Registers (REG): {} for each thread, of at most 255{}; {}.", registers,
                              free ? ", which limits nothing" : "", consequence(nullptr, kernel, block)));
  if (!occupancy || (occupancy->launches && block.origin != BlockOrigin::given && block.origin != BlockOrigin::budget))
    return;
  const auto steps = occupancy_steps(kernel, block);
  if (occupancy->launches) {
    lines.push_back(fmt::format("It can launch with {} threads.", block.threads));
  } else if (kernel[core::figure::launch_bound] && block.threads > *kernel[core::figure::launch_bound]) {
    lines.push_back(fmt::format("It cannot launch with {} threads: its __launch_bounds__ allow {}.", block.threads,
                                *kernel[core::figure::launch_bound]));
  } else if (!steps.empty()) {
    lines.push_back(
        fmt::format("It cannot launch with {0} threads (\"too many resources requested\"). A cap of {1} registers "
                    "would let it: __launch_bounds__({0}) or -maxrregcount={1}.",
                    block.threads, steps[0].registers));
  }
}

void add_local_memory(Strings& lines, const Kernel& kernel) {
  const Figure spills = value_of(kernel, figure::spill_bytes);
  if (spills > 0) {
    lines.push_back(fmt::format(
        "Spills: {} bytes of stores and {} of loads{}. These values did not fit in registers. The bytes "
        "count instructions, not how often they run.",
        kernel[core::figure::spill_store_bytes].value_or(0), kernel[core::figure::spill_load_bytes].value_or(0),
        kernel[core::figure::callee_spill_bytes] > 0
            ? fmt::format(", and {} in functions that it calls", kernel[core::figure::callee_spill_bytes].value_or(0))
            : ""));
  }
  if (const std::int64_t stack = kernel[core::figure::stack_bytes].value_or(0); stack > 0) {
    std::string_view holds = "any spills, arrays indexed at run time and call frames";
    if (spills == 0)
      holds = "no spills, so arrays indexed at run time, call frames or the slow path of a math function";
    const auto resident = threads_per_sm(kernel.arch);
    lines.push_back(fmt::format(
        "Stack (STACK): {} bytes of local memory for each thread, holding {}.{}", stack, holds,
        resident ? fmt::format(" It reserves {} KiB of GPU memory per SM.", (stack * *resident + 1023) / 1024) : ""));
  }
  if (kernel[core::figure::local_bytes] > 0)
    lines.push_back(fmt::format("Local memory (LOCAL): {} bytes for each thread, outside the stack.",
                                kernel[core::figure::local_bytes].value_or(0)));
  if (!spills && kernel[core::figure::stack_bytes] > 0)
    lines.emplace_back(
        "Whether it spills is not known from this: spills are part of STACK, and LOCAL stays 0 for them.");
}

std::string sentence_for(const std::string& note) {
  for (const Target* target : all_targets()) {
    if (auto meaning = target->meaning_of_note(note)) return std::move(*meaning);
  }
  return "From the compiler: " + note + ".";
}

}  // namespace

Strings read_out(const Kernel& kernel, const BlockSize& block) {
  Strings lines;
  if (kernel[core::figure::registers]) add_registers(lines, kernel, *kernel[core::figure::registers], block);
  if (kernel.stage == Stage::before_link)
    lines.emplace_back("These figures are from before the device link, which may raise registers and stack.");
  add_local_memory(lines, kernel);
  if (kernel[core::figure::shared_bytes] > 0) {
    lines.push_back(fmt::format("Shared memory (SHARED): {} bytes for each block, not counting what the launch adds.",
                                kernel[core::figure::shared_bytes].value_or(0)));
  }
  if (kernel[core::figure::constant_bytes] > 0) {
    lines.push_back(fmt::format(
        "Constant memory (CONSTANT[0] and others): {} bytes, for its parameters and literals; it costs no occupancy.",
        kernel[core::figure::constant_bytes].value_or(0)));
  }
  if (const std::string timing = timing_of(nullptr, kernel); !timing.empty())
    lines.push_back("It took " + timing + ".");
  for (const std::string& note : kernel.notes) lines.push_back(sentence_for(note));
  return lines;
}

std::string about_device_functions(std::size_t count) {
  return fmt::format(
      "The dump also lists {}. One has no registers of its own, and often shows REG:0: they are counted in each kernel "
      "that calls it.",
      count_of(count, "device function"));
}

}  // namespace regblame::output
