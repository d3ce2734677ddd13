#pragma once
// Logs as people paste them: cut, wrapped, re-typeset, and with prose and commands in between.

#include "targets/nvidia/basics.hpp"

namespace regblame::targets::nvidia {

Inspection read_paste(std::string_view text);

}  // namespace regblame::targets::nvidia
