#pragma once
// Nsight Compute's text report, from its details page or its raw one.

#include <string_view>

#include "model/target.hpp"

namespace regblame::targets::nvidia {

/// A kernel that was profiled several times is there once, with each shape of its launches.
Kernels parse_profile(std::string_view text);

}  // namespace regblame::targets::nvidia
