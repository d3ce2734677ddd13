#pragma once
// The assembly that -S and -save-temps leave, or the comments after a kernel in it.

#include <string_view>

#include "model/target.hpp"

namespace regblame::targets::amd {

Inspection parse_assembly(std::string_view text);

}  // namespace regblame::targets::amd
