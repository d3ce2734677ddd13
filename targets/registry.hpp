#pragma once
// Every target.

#include <span>

#include "model/target.hpp"

namespace regblame::targets {

std::span<const Target* const> all_targets();

/// "sm_80" for "80", "8.0" and "SM_80" too.
std::string canonical_arch(std::string_view typed);

/// The first of all, for a kernel that none owns.
const Target& target_of(const Kernel& kernel);

}  // namespace regblame::targets
