#include "analysis/kernels.hpp"

#include <algorithm>

#include "analysis/names/name.hpp"
#include "toolchains/flag_meaning.hpp"

namespace regblame::analysis {
namespace {

bool has_architecture_of(const Kernel& kernel, const Kernel& wanted) {
  return wanted.arch.empty() || kernel.arch == wanted.arch;
}

}  // namespace

Kernels described(Kernels kernels, const Measurement& measurement, const std::string& variant, bool assumed) {
  const bool debug = toolchains::is_debug_build(measurement.flags.items());
  const Basis made = measurement.origin == Origin::replayed ? Basis::replayed : Basis::measured;
  for (Kernel& kernel : kernels) {
    kernel.source = measurement.source;
    kernel.variant = variant;
    kernel.toolchain = measurement.toolchain;
    kernel.stage = measurement.origin == Origin::logged ? kernel.stage : measurement.stage;
    kernel.basis = assumed ? Basis::assumed : made;
    kernel.debug = debug;
    kernel.measurement = measurement.identity;
    kernel.link_failed = measurement.made == Made::failed_link;
  }
  return kernels;
}

const Kernel* KernelFinder::find(const Kernel& wanted) {
  for (const Kernel& kernel : kernels_) {
    if (kernel.symbol == wanted.symbol && has_architecture_of(kernel, wanted)) return &kernel;
  }
  if (by_signature_.empty()) {
    for (const Kernel& kernel : kernels_) by_signature_.emplace(parse_name(kernel.symbol).signature, &kernel);
  }
  for (auto [at, end] = by_signature_.equal_range(parse_name(wanted.symbol).signature); at != end; ++at) {
    if (has_architecture_of(*at->second, wanted)) return at->second;
  }
  return nullptr;
}

const Kernel* KernelFinder::find_by_name(const Kernel& wanted) {
  if (const Kernel* const same = find(wanted)) return same;
  const std::string name = parse_name(wanted.symbol).readable;
  std::vector<const Kernel*> namesakes;
  for (const Kernel& kernel : kernels_) {
    if (has_architecture_of(kernel, wanted) && parse_name(kernel.symbol).readable == name) namesakes.push_back(&kernel);
  }
  return namesakes.size() == 1 ? namesakes.front() : nullptr;
}

void copy_launches(const Kernels& recorded, std::span<Kernel> kernels) {
  Kernels launched;
  std::ranges::copy_if(recorded, std::back_inserter(launched), [&](const Kernel& known) {
    const bool has_launches = !known.in_source.file.empty() || !known.in_run.launches.empty();
    return has_launches && !kernels.empty() && known.source == kernels.front().source;
  });
  KernelFinder finder(launched);
  for (Kernel& kernel : kernels) {
    Kernel on_any_architecture;
    on_any_architecture.symbol = kernel.symbol;
    const Kernel* const known = finder.find(on_any_architecture);
    if (known == nullptr) continue;
    kernel.in_source = known->in_source;
    kernel.in_run = known->in_run;
    kernel.in_run.is_of_this_compile = known->in_run.is_of_this_compile && !metrics_differ(*known, kernel);
  }
}

}  // namespace regblame::analysis
