#pragma once
// nvcc, and the scripts that stand in front of it.

#include "toolchains/toolchain.hpp"

namespace regblame::toolchains::nvcc {

const Toolchain& toolchain();

/// Options files and NVCC_*_FLAGS are read too.
CompileCommand parse_nvcc(const Strings& arguments, const CommandContext& context);
bool chooses_architectures(std::string_view flag);

Unwrapped unwrap_script(const Call& call, const Machine& machine);

/// Makes the PTX once, and learns from --dryrun how nvcc would run ptxas on it.
Assembly ptx_assembly(const Workbench& bench);

}  // namespace regblame::toolchains::nvcc
