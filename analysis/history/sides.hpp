#pragma once
// One revision of the sources, built in two ways.

#include "analysis/history/answers.hpp"

namespace regblame::analysis {

/// Both must hold their measurements. Where each has one architecture, those are compared with each other, and else
/// each with itself. A source or an architecture that one side lacks is listed as not measured there. Throws if no two
/// architectures can be compared.
Comparison compare_sides(Snapshot before, Snapshot after, const PairingHints& hints);

/// Drops the unchanged, which stay counted.
void drop_unchanged(Comparison& comparison);

}  // namespace regblame::analysis
