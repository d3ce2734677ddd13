#include "core/target.hpp"

namespace regblame::core {

std::string canonical_arch(std::string_view typed) {
  std::string arch = replace_all(lowercase(trim(typed)), ".", "");
  for (const Target* target : all_targets()) {
    if (auto known = target->canonical_arch(arch)) return std::move(*known);
  }
  return arch;
}

}  // namespace regblame::core
