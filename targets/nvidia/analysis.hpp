#pragma once
// Which source lines hold a kernel's registers and use its local memory.

#include <functional>
#include <set>

#include "core/kernel.hpp"
#include "targets/nvidia/disassembly.hpp"

namespace regblame::core {

struct LineCount {
  SourceLine location;
  std::optional<SourceLine> called_from;  ///< the kernel's own line, for inlined code
  std::int64_t count = 0;                 ///< live registers at most, or bytes of stores and loads
  std::int64_t store_bytes = 0;
  bool in_loop = false;
};

enum class LocalUse { array, call_frame, math_slow_path, printf_arguments };
std::string_view name_of(LocalUse use);

struct Analysis {
  std::vector<LineCount> pressure;  ///< largest first, as are the spills
  std::vector<LineCount> spills;
  std::map<LocalUse, std::set<SourceLine>> other_local_uses;
  Strings notes;
};

/// The text of a line of the user's own files; nothing for the toolkit's and the system's.
using LineReader = std::function<std::optional<std::string>(const SourceLine&)>;

/// `marked` are the offsets that ptxas marks as spills, which it does from CUDA 13 on. A kernel that ptxas says has no
/// spills gets none here.
Analysis analyse(const Kernel& kernel, const std::vector<Instruction>& code, const std::set<std::uint32_t>& marked,
                 const LineReader& read);

}  // namespace regblame::core
