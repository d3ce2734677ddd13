#pragma once
// How likely an edit of a patch is to change a kernel's code by itself, from its text alone.

#include "analysis/hunks/needs.hpp"

namespace regblame::analysis {

enum class Weight { none, slight, some, full };

Weight weight_of(const Patch& patch, std::size_t number, Nearness nearness);

/// Such an edit changes no code by itself, and would drag in every former user of the name.
bool drops_a_declaration(const Edit& edit);

/// Whether it only spells anew what was declared anew. What changed, if anything, is then in the declaration.
bool only_follows_a_renaming(const Patch& patch, const Edit& edit);

/// A new loop, or an argument that is computed. It costs nothing until another edit uses it, but is not cleared by
/// that.
bool adds_work(const Edit& edit, Nearness nearness);

/// Parameters that nothing uses make no code.
bool only_adds_parameters(const Edit& edit);

}  // namespace regblame::analysis
