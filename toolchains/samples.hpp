#pragma once
// The programs for "doctor --compiler" that several toolchains share. Each lacks its flags.

#include "toolchains/toolchain.hpp"

namespace regblame::toolchains {

Sample cuda_sample();

/// In C, with `directive` on its loop.
Sample loop_sample(const std::string& directive);

}  // namespace regblame::toolchains
