#pragma once
// Which source lines hold a kernel's registers and use its local memory.

#include <functional>
#include <set>

#include "targets/nvidia/basics.hpp"
#include "targets/nvidia/disassembly.hpp"

namespace regblame::targets::nvidia {

/// The text of a line of the user's own files; nothing for the toolkit's and the system's.
using LineReader = std::function<std::optional<std::string>(const SourceLine&)>;

/// `marked` are the offsets that ptxas marks as spills, which it does from CUDA 13 on. A kernel that ptxas says has no
/// spills gets none here.
Analysis analyse(const Kernel& kernel, const std::vector<Instruction>& code, const std::set<std::uint32_t>& marked,
                 const LineReader& read);

}  // namespace regblame::targets::nvidia
