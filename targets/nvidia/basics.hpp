#pragma once
// What every file of this target uses.

#include "core/target.hpp"

namespace regblame::targets::nvidia {

using namespace core;

/// 90 for "sm_90a".
std::optional<int> arch_number(std::string_view arch);

const Target& target();

}  // namespace regblame::targets::nvidia
