#pragma once
// Undoes what forums, mail and build tools do to the lines of a report.

#include "targets/nvidia/basics.hpp"

namespace regblame::targets::nvidia {

struct RepairedLines {
  Strings lines;
  std::vector<std::int64_t> numbers;  ///< of the line of the text in which each begins
};
RepairedLines repaired_lines(std::string_view text);

/// Whether a line of metrics ends in the middle of one, or where another must follow.
bool is_cut_off(std::string_view line);

}  // namespace regblame::targets::nvidia
