#pragma once
// A kernel's figures, read out in plain sentences. Only those that apply are said.

#include "core/occupancy.hpp"

namespace regblame::core {

Strings read_out(const Kernel& kernel, const BlockSize& block);

/// For a dump that lists some.
std::string about_device_functions(std::size_t count);

}  // namespace regblame::core
