#pragma once
// How likely a piece of a patch is to change a kernel's code by itself, from its text alone.

#include "analysis/hunks/needs.hpp"

namespace regblame::analysis {

enum class Weight { none, slight, some, full };

Weight weight_of(const Patch& patch, std::size_t number, Nearness nearness);

/// Such a piece changes no code by itself, and would drag in every former user of the name.
bool drops_a_declaration(const Piece& piece);

/// Whether it only spells anew what was declared anew. What changed, if anything, is then in the declaration.
bool only_follows_a_renaming(const Patch& patch, const Piece& piece);

/// A new loop, or an argument that is computed. It costs nothing until another piece uses it, but is not cleared by
/// that.
bool adds_work(const Piece& piece, Nearness nearness);

/// Parameters that nothing uses make no code.
bool only_adds_parameters(const Piece& piece);

}  // namespace regblame::analysis
