#pragma once
// Target::read_out(), with the names that cuobjdump gives the metrics.

#include "targets/nvidia/basics.hpp"

namespace regblame::targets::nvidia {

Strings metrics_in_words(const Kernel& kernel);

}  // namespace regblame::targets::nvidia
