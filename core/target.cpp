#include "core/target.hpp"

namespace regblame::core {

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

bool arch_matches(const std::string& glob, const std::string& arch) {
  const std::size_t features = arch.find(':');
  return glob_matches(glob, arch) || (features != std::string::npos && glob_matches(glob, arch.substr(0, features)));
}

}  // namespace regblame::core
