#pragma once
// nvfortran, nvc++ and nvc, as NVIDIA's reference guide, CMake's modules and public Makefiles describe them.

#include "toolchains/option_table.hpp"

namespace regblame::toolchains::nvhpc {

const Toolchain& toolchain();

OptionTable nvhpc_options();

/// The product is `nothing` unless the command builds for the GPU.
CompileCommand parse_nvhpc(const Strings& arguments, const CommandContext& context);

/// Whether a flag turns on a programming model that, by itself, builds for the GPU.
bool asks_for_gpu(std::string_view flag);

}  // namespace regblame::toolchains::nvhpc
