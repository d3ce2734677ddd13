#pragma once
// Undoes what forums, mail and build tools do to the lines of a report.

#include "targets/nvidia/basics.hpp"

namespace regblame::targets::nvidia {

/// One for each line of the text, so that they keep their numbers: what is joined to the line above leaves an empty
/// one.
Strings repaired_lines(std::string_view text);

}  // namespace regblame::targets::nvidia
