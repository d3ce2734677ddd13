#pragma once
// How likely a piece of a patch is to change a kernel's code by itself, from its text alone.

#include "core/bisect/needs.hpp"

namespace regblame::core {

enum class Weight { none, slight, some, full };

Weight weight_of(const Patch& patch, std::size_t number, Nearness nearness);

/// Such a piece changes no code by itself, and would drag in every former user of the name.
bool drops_a_declaration(const Piece& piece);

/// Parameters that nothing uses make no code.
bool only_adds_parameters(const Piece& piece);

}  // namespace regblame::core
