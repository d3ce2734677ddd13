#pragma once
// What is read straight from machine code, with no tool of the toolkit's.

#include "targets/nvidia/basics.hpp"

namespace regblame::targets::nvidia {

/// Gives each kernel the threads of its __launch_bounds__, from the cubins inside an object or a program.
void add_launch_bounds(Kernels& kernels, std::string_view binary);

/// Gives each kernel the bytes of the spills that are marked in its code. In a whole program that code includes its
/// callees'. Where a cubin may be from a ptxas that marks none, the spills stay unknown.
void add_marked_spills(Kernels& kernels, std::string_view binary);

/// The cubin of a binary that has that kernel; empty if there is none.
std::string cubin_with(std::string_view binary, const Kernel& kernel);

/// The offsets of the instructions that ptxas marked as a kernel's spills.
std::set<std::uint32_t> marked_spills(std::string_view cubin, const std::string& symbol);

}  // namespace regblame::targets::nvidia
