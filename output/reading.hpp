#pragma once
// A kernel's figures, read out in plain sentences. Only those that apply are said.

#include "core/occupancy.hpp"

namespace regblame::output {

core::Strings read_out(const core::Kernel& kernel, const core::BlockSize& block);

/// For a dump that lists some.
std::string about_device_functions(std::size_t count);

}  // namespace regblame::output
