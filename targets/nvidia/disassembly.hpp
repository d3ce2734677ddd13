#pragma once
// One kernel's machine code, from two passes of nvdisasm: it gives source lines and live registers only apart.

#include <map>

#include "targets/nvidia/basics.hpp"

namespace regblame::targets::nvidia {

struct Instruction {
  std::uint32_t offset = 0;
  std::string opcode;  ///< STL.64
  std::string operands;
  std::vector<SourceLine> lines;  ///< where it was written, then each call that it was inlined through
  std::string function;           ///< the callee that it belongs to; empty in the kernel itself
  std::string callee;             ///< of a call
  std::int64_t live_registers = 0;
  bool in_loop = false;
};

/// `with_lines` is from "nvdisasm -c -gi", and `with_life` from "nvdisasm -c -plr -lrm count".
std::vector<Instruction> parse_disassembly(std::string_view with_lines, std::string_view with_life,
                                           const std::string& symbol);

}  // namespace regblame::targets::nvidia
