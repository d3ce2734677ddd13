#pragma once
// The output of cuobjdump --dump-resource-usage. It has no spill metrics: its LOCAL is 0 for a kernel that spills.

#include "targets/nvidia/basics.hpp"

namespace regblame::targets::nvidia {

/// The kernels alone. A device function has no parameter bank, and often 0 registers; `functions` gets their number.
/// `is_excerpt`: as in parse_excerpt().
Kernels parse_resource_dump(std::string_view text, std::size_t* functions = nullptr, bool is_excerpt = false);

}  // namespace regblame::targets::nvidia
