#pragma once
// What is read straight from objects and archives, with no tool of the toolkit's.

#include "core/kernel.hpp"

namespace regblame::core {

/// Gives each kernel the threads of its __launch_bounds__, from the cubins inside an object or a program.
/// Compressed cubins, which relocatable code has, give nothing.
void add_launch_bounds(Kernels& kernels, std::string_view binary);

/// Empty unless the file is a lone cubin.
std::string cubin_architecture(std::string_view file);

/// The members of an ar archive, or the file itself if it is not one.
std::vector<std::string_view> objects_in(std::string_view file);

}  // namespace regblame::core
