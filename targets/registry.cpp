#include "targets/registry.hpp"

#include "model/target.hpp"
#include "targets/amd/basics.hpp"
#include "targets/nvidia/basics.hpp"

namespace regblame::targets {

std::span<const Target* const> all_targets() {
  // A new target is a directory beside nvidia/, and a row here.
  static const Target* const registry[] = {
      &nvidia::target(),
      &amd::target(),
  };
  return registry;
}

std::string canonical_arch(std::string_view typed) {
  std::string arch = replace_all(lowercase(trim(typed)), ".", "");
  for (const Target* target : all_targets()) {
    if (auto known = target->canonical_arch(arch)) return std::move(*known);
  }
  return arch;
}

const Target& target_of(const Kernel& kernel) {
  for (const Target* target : all_targets()) {
    if (target->owns(kernel)) return *target;
  }
  return *all_targets().front();
}

}  // namespace regblame::targets
