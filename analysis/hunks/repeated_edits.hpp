#pragma once
// One edit that was made all over, such as float to double.

#include "analysis/hunks/patch.hpp"

namespace regblame::analysis {

/// Sets Edit::repeated_edit where many edits put the same word for another.
void mark_repeated_edits(std::vector<Edit>& edits);

}  // namespace regblame::analysis
