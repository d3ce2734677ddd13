#include "engines/tune/sweep.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/names/name.hpp"
#include "analysis/source/outline.hpp"
#include "analysis/vocabulary.hpp"
#include "system/workers.hpp"

namespace regblame::engines {
namespace {

std::optional<Kernel> same_kernel(const Kernels& kernels, const Kernel& wanted) {
  const Kernel* const found = analysis::KernelFinder(kernels).find(wanted);
  if (found == nullptr) return std::nullopt;
  Kernel kernel = *found;
  kernel.source = wanted.source;
  kernel.variant = wanted.variant;
  kernel.toolchain = wanted.toolchain;
  kernel.in_source = wanted.in_source;
  kernel.in_run = wanted.in_run;
  return kernel;
}

void run_assembly(std::vector<SweepStep>& steps, const toolchains::Assembly& assembly, const Target& target,
                  const Kernel& kernel) {
  // The hashes in a symbol are new in each run.
  Kernels entries;
  for (const std::string& symbol : assembly.symbols) entries.emplace_back(kernel).symbol = symbol;
  const auto entry = same_kernel(entries, kernel);
  if (!entry) throw std::runtime_error("the kernel is no longer in " + kernel.source + "; build once more");
  const bool has_bounds = kernel[metric::launch_bound].has_value();
  system::run_jobs(steps.size(), 0, [&](std::size_t number, std::size_t) {
    const system::Outcome outcome =
        system::run({assembly.command_with_cap(entry->symbol, steps[number].cap, has_bounds)});
    steps[number].kernel = same_kernel(target.parse_report(outcome.err, false).compiled, kernel).value_or(Kernel{});
  });
}

std::vector<SweepStep> run_caps(replay::Compiler& compiler, const Kernel& kernel, const analysis::BlockSize& block) {
  const toolchains::Toolchain& toolchain = compiler.toolchain();
  std::vector<SweepStep> steps;
  for (const OccupancyThreshold& step : analysis::occupancy_thresholds(kernel, block)) {
    const Strings flags = toolchain.cap_flags(step.registers, kernel[metric::launch_bound].has_value());
    steps.push_back({.cap = step.registers, .flag = flags.back(), .kernel = {}});
  }
  if (const auto assembly = toolchain.assembly(compiler.workbench({.arch = kernel.arch}))) {
    run_assembly(steps, *assembly, toolchain.target(), kernel);
  } else {
    for (SweepStep& step : steps)
      step.kernel = same_kernel(compiler.compile({kernel.arch, {step.flag}}).kernels, kernel).value_or(Kernel{});
  }
  std::erase_if(steps,
                [](const SweepStep& step) { return !step.kernel[metric::registers]; });  // a cap too low for the code
  return steps;
}

/// The version with `bounds` on the kernel's declarations, in the place of any that it has.
std::optional<replay::Version> with_bounds(replay::Version version, replay::Compiler& compiler, const std::string& leaf,
                                           const std::string& bounds) {
  bool edited = false;
  for (const std::string& path : compiler.unit().measurement.inputs.items()) {
    const std::string text = system::read_file_if_present(compiler.scratch().root() / path).value_or("");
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

std::optional<Advice> confirm(replay::Compiler& compiler, const replay::Version& version, const Kernel& kernel,
                              const analysis::BlockSize& block, const SweepStep& best) {
  const std::int64_t blocks = blocks_of(best.kernel, block);
  const auto attempt = [&](const replay::Version& tried, const Strings& flags,
                           const std::string& text) -> std::optional<Advice> {
    compiler.prepare(tried);
    const auto built = same_kernel(compiler.compile({kernel.arch, flags}).kernels, kernel);
    return built && is_clean(*built) && blocks_of(*built, block) >= blocks ? std::optional(Advice{text, *built})
                                                                           : std::nullopt;
  };
  // Bounds for a block size that was only assumed could forbid the real one.
  const std::string bounds = fmt::format("__launch_bounds__({}, {})", block.threads, blocks);
  const bool has_other_sizes = kernel.in_source.sites.size() > 1 || kernel.in_run.launches.size() > 1;
  const auto bounded = block.origin == analysis::BlockOrigin::assumed ||
                               (has_other_sizes && block.origin != analysis::BlockOrigin::given)
                           ? std::nullopt
                           : with_bounds(version, compiler, analysis::parse_name(kernel.symbol).leaf, bounds);
  if (auto advice = bounded ? attempt(*bounded, {}, bounds) : std::nullopt) return advice;
  for (const std::string& flag : compiler.toolchain().cap_flags(best.cap, kernel[metric::launch_bound].has_value())) {
    if (auto advice = attempt(version, {flag}, flag)) return advice;
  }
  return std::nullopt;
}

}  // namespace

Sweep sweep(replay::Compiler& compiler, const replay::Version& version, const replay::Version& cut,
            const Kernel& kernel, const analysis::BlockSize& block) {
  const Recipe& recipe = compiler.unit().recipe;
  if (recipe.link_flags || kernel.stage == Stage::before_link) {
    throw std::runtime_error("--sweep needs a whole-program compile; for this unit, try each cap with --with");
  }
  if (compiler.toolchain().cap_flags(1, false).empty()) {
    throw std::runtime_error(
        "this compiler has no flag that caps registers; put a macro into __launch_bounds__, and try its values with "
        "--with");
  }
  if (!analysis::threads_per_sm(kernel.arch))
    throw std::runtime_error("the occupancy steps of " + kernel.arch + " are unknown");
  compiler.prepare(cut);
  Sweep result{run_caps(compiler, kernel, block), std::nullopt, ""};
  const SweepStep* best = nullptr;
  for (const SweepStep& step : result.steps) {
    if (is_clean(step.kernel) && (best == nullptr || blocks_of(step.kernel, block) > blocks_of(best->kernel, block)))
      best = &step;
  }
  if (best == nullptr) {
    result.remark = "every cap spills";
  } else if (is_clean(kernel) && blocks_of(best->kernel, block) <= blocks_of(kernel, block)) {
    result.remark = "no cap gives more blocks per SM without spilling; leave it as it is";
  } else {
    compiler.prepare(version);
    result.advice = confirm(compiler, version, kernel, block, *best);
    if (!result.advice)
      result.remark =
          fmt::format("the assembler alone managed a cap of {}, but a whole compile did not confirm it", best->cap);
  }
  return result;
}

}  // namespace regblame::engines
