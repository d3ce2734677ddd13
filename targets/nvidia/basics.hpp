#pragma once
// What every file of this target uses.

#include "model/target.hpp"

namespace regblame::targets::nvidia {

/// Of a kernel or a device function.
std::string readable_name(std::string_view symbol);

/// 90 for "sm_90a".
std::optional<int> arch_number(std::string_view arch);

const Target& target();

}  // namespace regblame::targets::nvidia
