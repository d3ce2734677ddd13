#pragma once
// A kernel's metrics, read out in plain sentences. Only those that apply are said.

#include "analysis/occupancy.hpp"

namespace regblame::output {

Strings read_out(const Kernel& kernel, const analysis::BlockSize& block);

/// For a dump that lists some.
std::string about_device_functions(std::size_t count);

}  // namespace regblame::output
