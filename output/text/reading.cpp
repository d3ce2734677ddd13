#include "output/text/reading.hpp"

#include <fmt/core.h>
#include <algorithm>
#include <cctype>

#include "analysis/tune/aim.hpp"
#include "analysis/vocabulary.hpp"
#include "model/target.hpp"
#include "output/text/diagnostics.hpp"
#include "targets/registry.hpp"

namespace regblame::output {

using namespace analysis;

namespace {

void add_registers(Strings& lines, const Kernel& kernel, std::int64_t registers, const BlockSize& block) {
  const auto occupancy = occupancy_of(kernel, block);
  const bool has_step = block.origin == BlockOrigin::assumed ? next_warp_threshold(kernel).has_value()
                                                             : next_threshold(kernel, block).has_value();
  const bool free = occupancy && occupancy->launches && !has_step;
  const MetricValue most = targets::target_of(kernel).most_registers(kernel.arch);
  lines.push_back(fmt::format("{}: {} for each thread{}{}.", vocabulary_of(kernel).registers_heading, registers,
                              most ? fmt::format(", of at most {}", *most) : "", free ? ", which limits nothing" : ""));
  std::string effect = consequence(nullptr, kernel, block) + ".";
  effect.front() = static_cast<char>(std::toupper(effect.front()));
  lines.push_back(std::move(effect));
  if (registers == most && spills_of(kernel) > 0)
    lines.push_back(fmt::format("That is all that a thread can have on {}, which is why it spills.", kernel.arch));
  if (!occupancy || (occupancy->launches && block.origin != BlockOrigin::given && block.origin != BlockOrigin::budget))
    return;
  const auto thresholds = occupancy_thresholds(kernel, block);
  if (occupancy->launches) {
    lines.push_back(fmt::format("It can launch with {} threads.", block.threads));
  } else if (kernel[metric::launch_bound] && block.threads > *kernel[metric::launch_bound]) {
    lines.push_back(fmt::format("It cannot launch with {} threads: its __launch_bounds__ allow {}.", block.threads,
                                *kernel[metric::launch_bound]));
  } else if (!thresholds.empty() && occupancy->limiter == "registers") {
    lines.push_back(fmt::format(
        "It cannot launch with {0} threads (\"too many resources requested\"). A cap of {1} registers "
        "would let it: {2}.",
        block.threads, thresholds[0].registers, ways_to_cap(kernel, block.threads, thresholds[0].registers)));
  }
}

std::string sentence_for(const std::string& note) {
  for (const Target* target : targets::all_targets()) {
    if (auto meaning = target->meaning_of_note(note)) return std::move(*meaning);
  }
  return "From the compiler: " + note + ".";
}

}  // namespace

Strings read_out(const Kernel& kernel, const BlockSize& block) {
  Strings lines;
  if (kernel[metric::registers]) add_registers(lines, kernel, *kernel[metric::registers], block);
  if (kernel.stage == Stage::before_link)
    lines.emplace_back("These counts are from before the device link, which may raise registers and stack.");
  std::ranges::move(targets::target_of(kernel).read_out(kernel), std::back_inserter(lines));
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
