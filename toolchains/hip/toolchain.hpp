#pragma once
// HIP for AMD GPUs: hipcc, amdclang++, and clang when it is given HIP.

#include "toolchains/toolchain.hpp"

namespace regblame::toolchains::hip {

const Toolchain& toolchain();

/// Among the flags of every command that offloads OpenMP, however that was spelt.
inline constexpr const char* openmp_target_flag = "-fopenmp-targets=amdgcn-amd-amdhsa";

/// The product is `nothing` unless the command makes, or links, code for such a GPU.
CompileCommand parse_hip(const Strings& arguments, const CommandContext& context);

/// As the first argument, it tells the parser that the program is hipcc, which takes C++ and CUDA files for HIP and has
/// variables of its own. It is never run.
inline constexpr std::string_view hipcc_mark = "--as-hipcc";

}  // namespace regblame::toolchains::hip
