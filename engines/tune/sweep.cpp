#include "engines/tune/sweep.hpp"

namespace regblame::engines {

std::vector<TriedCap> sweep(replay::Evaluator& evaluator, const replay::Version& version, const Kernel& kernel,
                            const analysis::BlockSize& block) {
  const bool is_relocatable = evaluator.unit().recipe.link_flags || kernel.stage == Stage::before_link;
  if (is_relocatable || evaluator.toolchain().cap_flags(1, false).empty()) return {};
  std::vector<std::int64_t> caps;
  for (const OccupancyThreshold& threshold : analysis::occupancy_thresholds(kernel, block))
    caps.push_back(threshold.registers);
  std::vector<std::optional<Kernel>> capped = evaluator.estimate_caps(version, kernel, caps);
  std::vector<TriedCap> tried;
  for (std::size_t at = 0; at < caps.size(); ++at) {
    if (!capped[at] || !capped[at]->at(metric::registers)) continue;  // a cap too low for the code
    const Strings flags = evaluator.toolchain().cap_flags(caps[at], kernel[metric::launch_bound].has_value());
    Kernel& own = tried.emplace_back(TriedCap{flags.back(), std::move(*capped[at])}).kernel;
    own.in_source = kernel.in_source;
    own.in_run = kernel.in_run;
    own[metric::launch_bound] = kernel[metric::launch_bound];
  }
  return tried;
}

}  // namespace regblame::engines
