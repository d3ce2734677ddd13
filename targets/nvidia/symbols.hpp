#pragma once
// The symbols that compilers make up for kernels.

#include "targets/nvidia/basics.hpp"

namespace regblame::targets::nvidia {

std::string_view without_static_prefix(std::string_view symbol);
bool is_version_namespace(std::string_view name);

/// What OpenACC, OpenMP and do concurrent make: PROC_LINE_gpu[__red], nvkernel_PROC_F1L<LINE>_K, and
/// __omp_offloading_DEVICE_INODE_PROC_l<LINE>[_K].
std::optional<LoopSymbol> parse_loop(std::string_view symbol);

}  // namespace regblame::targets::nvidia
