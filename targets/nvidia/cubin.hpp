#pragma once
// What is read straight from objects and archives, with no tool of the toolkit's.

#include <set>

#include "core/kernel.hpp"

namespace regblame::core {

/// Gives each kernel the threads of its __launch_bounds__, from the cubins inside an object or a program.
/// Compressed cubins, which relocatable code has, give nothing.
void add_launch_bounds(Kernels& kernels, std::string_view binary);

/// Empty unless the file is a lone cubin.
std::string cubin_architecture(std::string_view file);

/// The cubin for that architecture inside a binary; empty if there is none.
std::string_view cubin_for(std::string_view binary, std::string_view arch);

/// The offsets of the instructions that ptxas marked as a kernel's spills. Before CUDA 13 it marks none.
std::set<std::uint32_t> marked_spills(std::string_view cubin, std::string_view symbol);

/// The members of an ar archive, or the file itself if it is not one.
std::vector<std::string_view> objects_in(std::string_view file);

}  // namespace regblame::core
