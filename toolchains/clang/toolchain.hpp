#pragma once
// clang, as a CUDA compiler and for OpenMP offload to NVIDIA GPUs.

#include "toolchains/option_table.hpp"

namespace regblame::toolchains::clang {

const Toolchain& toolchain();

OptionTable clang_options();

/// The product is `nothing` unless the command makes, or links, code for such a GPU.
CompileCommand parse_clang(const Strings& arguments, const CommandContext& context);

inline constexpr std::string_view architecture_option = "--offload-arch=";

}  // namespace regblame::toolchains::clang
