#include "toolchains/flag_meaning.hpp"

#include <algorithm>

#include "toolchains/registry.hpp"

namespace regblame::toolchains {

std::string_view canonical_option(std::string_view name) {
  for (const Toolchain* toolchain : all_toolchains()) {
    if (const auto canonical = toolchain->canonical_option(name)) return *canonical;
  }
  return name;
}

bool is_for_other_architecture(const std::string& flag, const std::string& arch) {
  return std::ranges::any_of(
      all_toolchains(), [&](const Toolchain* toolchain) { return toolchain->is_for_other_architecture(flag, arch); });
}

bool is_debug_build(const Strings& flags) {
  return std::ranges::any_of(flags, [](const std::string& flag) {
    return std::ranges::any_of(all_toolchains(),
                               [&](const Toolchain* toolchain) { return toolchain->is_debug_flag(flag); });
  });
}

}  // namespace regblame::toolchains
