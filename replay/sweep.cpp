#include "replay/sweep.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/names/name.hpp"
#include "core/source/outline.hpp"
#include "replay/workers.hpp"

namespace regblame::replay {
namespace {

using core::Kernel;

std::optional<Kernel> same_kernel(const core::Kernels& kernels, const Kernel& wanted) {
  const std::string signature = core::parse_name(wanted.symbol).signature;
  const auto found = std::ranges::find_if(
      kernels, [&](const Kernel& kernel) { return core::parse_name(kernel.symbol).signature == signature; });
  if (found == kernels.end()) return std::nullopt;
  Kernel kernel = *found;
  std::tie(kernel.source, kernel.variant, kernel.toolchain) = std::tie(wanted.source, wanted.variant, wanted.toolchain);
  return kernel;
}

/// ptxas's command as nvcc would give it, less its input, its output and any cap.
core::Strings ptxas_command(Compiler& compiler, const Variation& variation) {
  const std::string plan = compiler.run_own(variation, {"--dryrun", "-cubin", "-o", compiler.product()}).err;
  const core::Strings words = core::split_words(core::between(plan, "#$ ptxas ", "\n").value_or(""));
  const auto tool = compiler.find_tool("ptxas");
  const fs::path in_toolkit = fs::path(core::between(plan, "#$ _HERE_=", "\n").value_or("")) / "ptxas";
  if (words.empty() || (!tool && !system::is_present(in_toolkit)))
    throw std::runtime_error("nvcc does not say how it runs ptxas");
  core::Strings command{system::is_present(in_toolkit) ? in_toolkit : tool.value_or("")};
  for (std::size_t at = 0; at < words.size(); ++at) {
    if (words[at] == "-o" || words[at].ends_with("-maxrregcount")) {
      ++at;
    } else if (!words[at].ends_with(".ptx") && !core::contains(words[at], "maxrregcount")) {
      command.push_back(words[at]);
    }
  }
  return command;
}

std::vector<SweepStep> run_caps(Compiler& compiler, const Kernel& kernel, std::int64_t threads) {
  const Variation variation{kernel.arch, {}};
  const fs::path ptx = compiler.scratch().file("kept.ptx");
  if (const system::Outcome made = compiler.run_own(variation, {"-ptx", "-o", ptx}); made.status != 0) {
    throw std::runtime_error(kernel.source + " does not compile:\n" + made.err.substr(0, 1500));
  }
  // The hashes in a symbol are new in each run.
  core::Kernels entries;
  const std::string text = system::read_file(ptx);
  for (const std::string_view line : core::lines_of(text)) {
    if (const auto symbol = core::between(line, ".entry ", "(")) entries.emplace_back().symbol = *symbol;
  }
  const auto entry = same_kernel(entries, kernel);
  if (!entry) throw std::runtime_error("the kernel is no longer in " + kernel.source + "; build once more");

  const core::Strings base = ptxas_command(compiler, variation);
  std::vector<SweepStep> steps;
  for (const core::OccupancyStep& step : core::occupancy_steps(kernel, threads)) steps.push_back({step.registers, {}});
  run_jobs(steps.size(), 0, [&](std::size_t number, std::size_t) {
    core::Strings command = base;
    command.insert(command.end(), {"-v", "-e", entry->symbol, fmt::format("-maxrregcount={}", steps[number].cap), "-o",
                                   "/dev/null", ptx});
    if (kernel.launch_bound) command.emplace_back("--override-directive-values");
    const system::Outcome outcome = system::run({command});
    steps[number].kernel = same_kernel(core::parse_report(outcome.err).compiled, kernel).value_or(Kernel{});
  });
  std::erase_if(steps, [](const SweepStep& step) { return !step.kernel.registers; });  // a cap too low for the code
  return steps;
}

/// The version with `bounds` on the kernel's declarations, in the place of any that it has.
std::optional<Version> with_bounds(Version version, Compiler& compiler, const std::string& leaf,
                                   const std::string& bounds) {
  bool edited = false;
  for (const std::string& path : compiler.unit().measurement.inputs.items()) {
    const std::string text = system::read_file_if_present(compiler.scratch().root() / path).value_or("");
    const std::string bounded = core::contains(text, leaf) ? core::with_launch_bounds(text, leaf, bounds) : text;
    if (bounded == text) continue;
    version.overlay[path] = bounded;
    edited = true;
  }
  return edited ? std::optional(version) : std::nullopt;
}

std::int64_t blocks_of(const Kernel& kernel, std::int64_t threads) {
  return core::occupancy_of(kernel, threads).value_or(core::Occupancy{}).blocks_per_sm;
}

bool is_clean(const Kernel& kernel) {
  return value_of(kernel, core::Metric::spill_bytes) <= 0;
}

std::optional<Advice> confirm(Compiler& compiler, const Version& version, const Kernel& kernel,
                              const core::BlockSize& block, const SweepStep& best) {
  const std::int64_t blocks = blocks_of(best.kernel, block.threads);
  const auto attempt = [&](const Version& tried, const core::Strings& flags,
                           const std::string& text) -> std::optional<Advice> {
    compiler.prepare(tried);
    const auto built = same_kernel(compiler.compile({kernel.arch, flags}).kernels, kernel);
    return built && is_clean(*built) && blocks_of(*built, block.threads) >= blocks ? std::optional(Advice{text, *built})
                                                                                   : std::nullopt;
  };
  // Bounds for a block size that was only assumed could forbid the real one.
  const std::string bounds = fmt::format("__launch_bounds__({}, {})", block.threads, blocks);
  const auto bounded = block.origin == "assumed"
                           ? std::nullopt
                           : with_bounds(version, compiler, core::parse_name(kernel.symbol).leaf, bounds);
  if (auto advice = bounded ? attempt(*bounded, {}, bounds) : std::nullopt) return advice;
  const std::string cap = fmt::format("-maxrregcount={}", best.cap);
  if (auto advice = kernel.launch_bound ? std::nullopt : attempt(version, {cap}, cap)) return advice;
  const std::string as_swept = "-Xptxas=" + cap + (kernel.launch_bound ? ",--override-directive-values" : "");
  return attempt(version, {as_swept}, as_swept);
}

}  // namespace

Sweep sweep(Compiler& compiler, const Version& version, const Kernel& kernel, const core::BlockSize& block) {
  const core::Recipe& recipe = compiler.unit().recipe;
  if (recipe.link_flags || kernel.stage == core::Stage::before_link ||
      recipe.compiles.at(0).family != core::Family::nvcc) {
    throw std::runtime_error("--sweep needs a whole-program nvcc compile; for this unit, try each cap with --with");
  }
  if (!core::threads_per_sm(kernel.arch))
    throw std::runtime_error("the occupancy steps of " + kernel.arch + " are unknown");
  compiler.prepare(version);
  Sweep result{run_caps(compiler, kernel, block.threads), std::nullopt, ""};
  const SweepStep* best = nullptr;
  for (const SweepStep& step : result.steps) {
    if (is_clean(step.kernel) &&
        (best == nullptr || blocks_of(step.kernel, block.threads) > blocks_of(best->kernel, block.threads)))
      best = &step;
  }
  if (best == nullptr) {
    result.remark = "every cap spills";
  } else if (is_clean(kernel) && blocks_of(best->kernel, block.threads) <= blocks_of(kernel, block.threads)) {
    result.remark = "no cap gives more blocks per SM without spilling; leave it as it is";
  } else {
    result.advice = confirm(compiler, version, kernel, block, *best);
    if (!result.advice)
      result.remark = fmt::format("ptxas alone managed a cap of {}, but a whole compile did not confirm it", best->cap);
  }
  return result;
}

}  // namespace regblame::replay
