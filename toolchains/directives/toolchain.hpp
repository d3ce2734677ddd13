#pragma once
// OpenMP and OpenACC offload by flang and by Cray's compilers. They print no report, so all rests on their objects.

#include "toolchains/toolchain.hpp"

namespace regblame::toolchains::directives {

const Toolchain& toolchain();

}  // namespace regblame::toolchains::directives
