#pragma once
// The nvcc options that take a value, or that mean something to regblame. Any other is kept as a flag.

#include "toolchains/option_table.hpp"

namespace regblame::toolchains::nvcc {

/// Sorted by name.
OptionTable nvcc_options();

}  // namespace regblame::toolchains::nvcc
