#pragma once
// The metrics in the warnings and errors of ptxas and nvlink.

#include "targets/nvidia/basics.hpp"

namespace regblame::targets::nvidia {

/// The kernel that a plain line names, with what the line says of it. Nothing for any other line.
std::optional<Kernel> kernel_in_warning(const std::string& line);

}  // namespace regblame::targets::nvidia
