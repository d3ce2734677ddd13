#include "engines/tune/sweep.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/names/name.hpp"
#include "analysis/source/outline.hpp"
#include "analysis/vocabulary.hpp"

namespace regblame::engines {
namespace {

Kernel launched_like(const Kernel& recorded, Kernel kernel) {
  kernel.in_source = recorded.in_source;
  kernel.in_run = recorded.in_run;
  return kernel;
}

std::vector<TriedCap> run_caps(replay::Evaluator& evaluator, const replay::Version& version, const Kernel& kernel,
                               const analysis::BlockSize& block) {
  std::vector<std::int64_t> caps;
  for (const OccupancyThreshold& threshold : analysis::occupancy_thresholds(kernel, block))
    caps.push_back(threshold.registers);
  std::vector<std::optional<Kernel>> capped = evaluator.estimate_caps(version, kernel, caps);
  std::vector<TriedCap> tried;
  for (std::size_t at = 0; at < caps.size(); ++at) {
    if (!capped[at] || !capped[at]->at(metric::registers)) continue;  // a cap too low for the code
    const Strings flags = evaluator.toolchain().cap_flags(caps[at], kernel[metric::launch_bound].has_value());
    tried.push_back({.cap = caps[at], .flag = flags.back(), .kernel = launched_like(kernel, std::move(*capped[at]))});
  }
  return tried;
}

/// The version with `bounds` on the kernel's declarations, in the place of any that it has.
std::optional<replay::Version> with_bounds(replay::Version version, replay::Evaluator& evaluator,
                                           const std::string& leaf, const std::string& bounds) {
  bool edited = false;
  const Strings& inputs = evaluator.unit().measurement.inputs.items();
  for (const auto& [path, read] : evaluator.read(version, {inputs.begin(), inputs.end()}).texts) {
    const std::string text = read.value_or("");
    const std::string bounded = contains(text, leaf) ? analysis::with_launch_bounds(text, leaf, bounds) : text;
    if (bounded == text) continue;
    version.overlay[path] = bounded;
    edited = true;
  }
  return edited ? std::optional(version) : std::nullopt;
}

std::int64_t blocks_of(const Kernel& kernel, const analysis::BlockSize& block) {
  return analysis::occupancy_of(kernel, block).value_or(Occupancy{}).resident;
}

bool is_clean(const Kernel& kernel) {
  return analysis::spills_of(kernel) <= 0;
}

std::optional<Advice> confirm(replay::Evaluator& evaluator, const replay::Version& version, const Kernel& kernel,
                              const analysis::BlockSize& block, const TriedCap& best) {
  const std::int64_t blocks = blocks_of(best.kernel, block);
  const auto attempt = [&](const replay::Version& tried, const Strings& flags,
                           const std::string& text) -> std::optional<Advice> {
    const Kernels kernels = evaluator.evaluate(tried, {.arch = kernel.arch, .flags = flags}).kernels;
    const Kernel* const built = analysis::KernelFinder(kernels).find(kernel);
    if (built == nullptr || !is_clean(*built) || blocks_of(*built, block) < blocks) return std::nullopt;
    return Advice{text, launched_like(kernel, *built)};
  };
  // Bounds for a block size that was only assumed could forbid the real one.
  const std::string bounds = fmt::format("__launch_bounds__({}, {})", block.threads, blocks);
  const bool has_other_sizes = kernel.in_source.sites.size() > 1 || kernel.in_run.launches.size() > 1;
  const auto bounded = block.origin == analysis::BlockOrigin::assumed ||
                               (has_other_sizes && block.origin != analysis::BlockOrigin::given)
                           ? std::nullopt
                           : with_bounds(version, evaluator, analysis::parse_name(kernel.symbol).leaf, bounds);
  if (auto advice = bounded ? attempt(*bounded, {}, bounds) : std::nullopt) return advice;
  for (const std::string& flag : evaluator.toolchain().cap_flags(best.cap, kernel[metric::launch_bound].has_value())) {
    if (auto advice = attempt(version, {flag}, flag)) return advice;
  }
  return std::nullopt;
}

}  // namespace

Sweep sweep(replay::Evaluator& evaluator, const replay::Version& version, const replay::Version& reduced,
            const Kernel& kernel, const analysis::BlockSize& block) {
  const Recipe& recipe = evaluator.unit().recipe;
  if (recipe.link_flags || kernel.stage == Stage::before_link) {
    throw std::runtime_error("--sweep needs a whole-program compile; for this unit, try each cap with --with");
  }
  if (evaluator.toolchain().cap_flags(1, false).empty()) {
    throw std::runtime_error(
        "this compiler has no flag that caps registers; put a macro into __launch_bounds__, and try its values with "
        "--with");
  }
  if (!analysis::threads_per_sm(kernel.arch))
    throw std::runtime_error("the occupancy steps of " + kernel.arch + " are unknown");

  Sweep result{run_caps(evaluator, reduced, kernel, block), std::nullopt, ""};
  const TriedCap* best = nullptr;
  for (const TriedCap& tried : result.caps) {
    if (is_clean(tried.kernel) && (best == nullptr || blocks_of(tried.kernel, block) > blocks_of(best->kernel, block)))
      best = &tried;
  }
  if (best == nullptr) {
    result.remark = "every cap spills";
  } else if (is_clean(kernel) && blocks_of(best->kernel, block) <= blocks_of(kernel, block)) {
    result.remark = "no cap gives more blocks per SM without spilling; leave it as it is";
  } else {
    result.advice = confirm(evaluator, version, kernel, block, *best);
    if (!result.advice)
      result.remark =
          fmt::format("the assembler alone managed a cap of {}, but a whole compile did not confirm it", best->cap);
  }
  return result;
}

}  // namespace regblame::engines
