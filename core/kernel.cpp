#include "core/kernel.hpp"

#include <fmt/core.h>

#include <stdexcept>

namespace regblame::core {

Figure value_of(const Kernel& kernel, Metric metric) {
  switch (metric) {
    case Metric::registers:
      return kernel.registers;
    case Metric::stack_bytes:
      return kernel.stack_bytes;
    case Metric::shared_bytes:
      return kernel.shared_bytes;
    case Metric::spill_bytes:
      break;
  }
  if (!kernel.spill_store_bytes || !kernel.spill_load_bytes) return std::nullopt;
  return *kernel.spill_store_bytes + *kernel.spill_load_bytes + kernel.callee_spill_bytes.value_or(0);
}

bool figures_differ(const Kernel& one, const Kernel& other) {
  for (const auto figure : {&Kernel::registers, &Kernel::stack_bytes, &Kernel::spill_store_bytes,
                            &Kernel::spill_load_bytes, &Kernel::shared_bytes, &Kernel::callee_spill_bytes}) {
    if (one.*figure && other.*figure && one.*figure != other.*figure) return true;
  }
  return false;
}

std::string figures_key(const Kernel& kernel) {
  std::string key;
  for (const Figure& figure : {kernel.registers, kernel.stack_bytes, kernel.spill_store_bytes, kernel.spill_load_bytes,
                               kernel.shared_bytes, kernel.constant_bytes, kernel.barriers}) {
    key += (figure ? std::to_string(*figure) : "?") + " ";
  }
  return key;
}

std::string_view name_of(Metric metric) {
  constexpr std::string_view names[] = {"registers", "spill_bytes", "stack_bytes", "shared_bytes"};
  return names[static_cast<std::size_t>(metric)];
}

std::string_view name_of(Stage stage) {
  return stage == Stage::final ? "final" : "before_link";
}

std::string_view name_of(Basis basis) {
  constexpr std::string_view names[] = {"measured", "assumed", "replayed"};
  return names[static_cast<std::size_t>(basis)];
}

Metric parse_metric(std::string_view name) {
  const std::string typed = replace_all(lowercase(name), "-", "_");
  if (typed == "regs") return Metric::registers;
  if (typed == "spills") return Metric::spill_bytes;
  for (const Metric metric : all_metrics) {
    if (typed == name_of(metric) || typed + "_bytes" == name_of(metric)) return metric;
  }
  throw std::runtime_error(fmt::format("unknown metric '{}'; use registers, spills, stack or shared", name));
}

std::string quantity(Metric metric, std::int64_t value) {
  constexpr std::string_view units[] = {"registers", "bytes of spills", "bytes of stack", "bytes of shared memory"};
  return fmt::format("{} {}", value, units[static_cast<std::size_t>(metric)]);
}

std::string canonical_arch(std::string_view typed) {
  std::string arch = replace_all(lowercase(trim(typed)), ".", "");
  if (arch.size() > 2 && arch.starts_with("sm") && is_digit(arch[2])) arch.erase(0, 2);
  return !arch.empty() && is_digit(arch[0]) ? "sm_" + arch : arch;
}

std::optional<int> arch_number(std::string_view arch) {
  if (!arch.starts_with("sm_")) return std::nullopt;
  if (arch.ends_with('a') || arch.ends_with('f')) arch.remove_suffix(1);
  const auto number = to_integer(arch.substr(3));
  return number && *number > 0 && *number < 10000 ? std::optional(static_cast<int>(*number)) : std::nullopt;
}

}  // namespace regblame::core
