#pragma once
// What every file of this target uses.

#include "model/target.hpp"

namespace regblame::targets::amd {

const Target& target();

inline constexpr const char* dynamic_stack_note =
    "its stack is dynamic, as with recursion, so it may need more scratch";

}  // namespace regblame::targets::amd
