#pragma once
// Long lines, broken so that what is in them can still be pasted.

#include "model/text.hpp"

namespace regblame::output {

/// It breaks at spaces, and if it can, not inside quotes or brackets. A command that ends the line gets a
/// line of its own, or several with a backslash. A word that is longer than `width` stays whole.
Strings wrapped(std::string_view line, std::size_t width, std::size_t hanging_indent = 4);

/// With a backslash at each break.
Strings wrapped_command(std::string_view command, std::size_t width);

/// Each line made printable, wrapped and ended.
std::string fitted_lines(const Strings& lines, std::size_t width);

}  // namespace regblame::output
