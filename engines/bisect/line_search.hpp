#pragma once
// From two versions of a unit to the lines between them that raise a kernel's metric.

#include "analysis/hunks/lines.hpp"
#include "engines/bisect/kernel_tracker.hpp"

namespace regblame::engines {

struct FoundLines {
  analysis::HunkResult lines;
  Strings files;  ///< of the unit, that differ
};

/// It searches the unit cut down to the kernel where that can stand for it, and else the whole.
FoundLines find_lines(KernelTracker& tracker, const Ends& ends, Metric metric);

}  // namespace regblame::engines
