#pragma once
// Whether the program can come to a place in a function.

#include <vector>

#include "analysis/launch/constants.hpp"

namespace regblame::analysis {

/// From the least doubt to the most.
enum class Reach {
  possible,  ///< whatever leads there is decided at run time
  doubtful,  ///< it may be decided when the unit is compiled
  fixed      ///< a constant decides it, so this place or another beside it is dead
};

/// For each token of the body.
std::vector<Reach> reach_in(const Body& body, Constants& constants);

}  // namespace regblame::analysis
