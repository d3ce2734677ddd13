#pragma once
// Target::read_out(), with the names that cuobjdump gives the figures.

#include "targets/nvidia/basics.hpp"

namespace regblame::targets::nvidia {

Strings figures_in_words(const Kernel& kernel);

}  // namespace regblame::targets::nvidia
