// Every target. A new one is a folder beside nvidia/, and a row here.

#include "core/target.hpp"
#include "targets/amd/basics.hpp"
#include "targets/nvidia/basics.hpp"

namespace regblame::core {

std::span<const Target* const> all_targets() {
  static const Target* const registry[] = {
      &targets::nvidia::target(),
      &targets::amd::target(),
  };
  return registry;
}

}  // namespace regblame::core
