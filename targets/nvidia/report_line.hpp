#pragma once
// Single lines of what ptxas and nvlink print, however a terminal, a CI service or an editor has dressed them.

#include "targets/nvidia/basics.hpp"

namespace regblame::targets::nvidia {

enum class LineKind {
  other,
  module,      ///< "0 bytes gmem": ptxas or nvlink begins on one file and architecture
  entry,       ///< "Compiling entry function"
  properties,  ///< "Function properties for"
  frame,       ///< "0 bytes stack frame, ..."
  used,        ///< "Used 32 registers, ..."
  time,        ///< "Compile time"
  overriding,  ///< "Overriding maximum register limit"
  note,        ///< a loss of performance, or a stack of unknown size
  failure,
  link_error,
};

struct ReportLine {
  LineKind kind = LineKind::other;
  bool from_nvlink = false;
  std::string job;   ///< MSBuild's "2>", which tells parallel jobs apart
  std::string text;  ///< what follows "ptxas info :"
};

ReportLine classify_line(std::string_view line);

/// The output without the lines that only our flags caused. Every other byte stays.
std::string without_report(std::string_view output, ShownReports shown);

}  // namespace regblame::targets::nvidia
