#pragma once
// From two versions of a unit to the lines between them that raise a kernel's metric.

#include "analysis/hunks/lines.hpp"
#include "analysis/why/why.hpp"
#include "engines/bisect/reduction.hpp"

namespace regblame::engines {

struct FoundLines {
  analysis::HunkResult lines;
  Strings files;  ///< of the unit, that differ
  std::optional<analysis::CodeChange> code{};
};

/// It searches the reduced source where that gives the same metrics, and else the whole unit.
FoundLines find_lines(const SearchedUnit& unit, const Reduction& reduction, const Ends& ends);

}  // namespace regblame::engines
