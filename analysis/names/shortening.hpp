#pragma once
// Long names made short. What comes out is a pattern for its kernel.

#include "model/text.hpp"

namespace regblame::analysis {

/// Drops namespaces, then nested template arguments, until the name fits. It may end cut off. A lambda's keeps the
/// user's function.
std::string shorten(const std::string& readable, std::size_t width);

/// The same for names that are shown together. Each keeps what tells it from the others, even past `width`.
Strings shorten_apart(const Strings& names, std::size_t width);

/// "solve::lambda#2": the user's own lambda in a kernel's name, whichever library launches it. Empty if there is none.
std::string lambda_in(const std::string& readable);

/// "Tile<128, 32> -> Tile<128, 64>" for each place at which two instances of a template differ.
Strings changed_arguments(const std::string& before, const std::string& after);

}  // namespace regblame::analysis
