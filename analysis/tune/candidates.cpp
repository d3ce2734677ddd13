#include "analysis/tune/candidates.hpp"

#include <fmt/format.h>
#include <algorithm>

#include "targets/registry.hpp"

namespace regblame::analysis {
namespace {

/// A bound that the kernel has is kept, unless it is launched with more.
bool keeps_its_bound(const Patient& patient) {
  const MetricValue bound = patient.kernel[metric::launch_bound];
  return bound && !patient.head->threads.empty() && patient.block.threads <= *bound;
}

MetricValue bound_of(const Patient& patient) {
  return keeps_its_bound(patient) ? patient.kernel[metric::launch_bound] : patient.largest_block;
}

std::string threads_as_written(const Patient& patient) {
  return keeps_its_bound(patient) ? patient.head->threads : std::to_string(patient.largest_block.value_or(0));
}

}  // namespace

Caps caps_for(const Patient& patient, std::int64_t registers) {
  Caps caps;
  Kernel capped = patient.kernel;
  capped[metric::registers] = registers;
  if (const std::string flag = patient.flag_for(registers); !flag.empty()) caps.by_flag = Cure{.flag = flag};
  if (!patient.head) return caps;

  const MetricValue threads = bound_of(patient);
  const std::int64_t resident =
      occupancy_of(capped, {threads.value_or(patient.block.threads)}).value_or(Occupancy{}).resident;
  if (threads && resident > 0)
    caps.by_bounds =
        Cure{.annotation = fmt::format("__launch_bounds__({}, {})", threads_as_written(patient), resident)};
  // Beside launch bounds it is refused, and without them the kernel might no longer launch.
  if (patient.head->threads.empty() && resident > 0)
    caps.by_annotation = Cure{.annotation = targets::target_of(capped).cap_annotation(registers, resident)};
  return caps;
}

std::vector<Cure> looser_cures(const Patient& patient) {
  std::vector<Cure> cures;
  std::vector<std::int64_t> higher;
  for (const OccupancyThreshold& threshold : occupancy_thresholds(patient.kernel, patient.block)) {
    if (threshold.registers > patient.kernel[metric::registers]) higher.insert(higher.begin(), threshold.registers);
  }
  // The nearest two, and the most that there is.
  if (higher.size() > 3) higher.erase(higher.begin() + 2, higher.end() - 1);
  for (const std::int64_t registers : higher) {
    const Caps caps = caps_for(patient, registers);
    if (const std::optional<Cure> cure = caps.plainest()) cures.push_back(*cure);
  }
  if (!patient.head) return cures;
  if (patient.largest_block)
    cures.insert(cures.begin(), {.annotation = fmt::format("__launch_bounds__({})", *patient.largest_block)});
  if (!patient.head->place.text.empty() && patient.largest_block) cures.push_back({.annotation = ""});
  std::erase(cures, Cure{.annotation = patient.head->place.text});
  return cures;
}

std::vector<Cure> rolled_loops(const Patient& patient) {
  std::vector<LoopInCode> loops = patient.loops;
  std::ranges::stable_sort(loops, std::greater(), &LoopInCode::own_instructions);
  std::vector<Cure> cures;
  cures.reserve(loops.size());
  for (const LoopInCode& loop : loops) cures.push_back({.unrolls = {{.loop = loop.header, .count = 1}}});
  return cures;
}

Cure both(Cure one, const Cure& other) {
  if (other.annotation) one.annotation = other.annotation;
  if (!other.flag.empty()) one.flag = other.flag;
  one.unrolls.insert(one.unrolls.end(), other.unrolls.begin(), other.unrolls.end());
  return one;
}

}  // namespace regblame::analysis
