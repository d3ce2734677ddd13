#pragma once
// What is read straight from objects and archives, with no tool of the toolkit's.

#include <map>

#include "core/text.hpp"

namespace regblame::core {

/// The threads of each kernel's __launch_bounds__, by architecture number and symbol, from the cubins inside an
/// object or a program. Compressed cubins, which relocatable code has, give nothing.
std::map<std::pair<int, std::string>, std::int64_t> launch_bounds_in(std::string_view binary);

/// The members of an ar archive, or the file itself if it is not one.
std::vector<std::string_view> objects_in(std::string_view file);

}  // namespace regblame::core
