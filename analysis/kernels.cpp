#include "analysis/kernels.hpp"

#include "toolchains/flag_meaning.hpp"

namespace regblame::analysis {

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

}  // namespace regblame::analysis
