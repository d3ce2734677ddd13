#pragma once
// A register cap at each occupancy threshold, for the table of try --sweep.

#include "analysis/occupancy.hpp"
#include "replay/evaluator.hpp"

namespace regblame::engines {

struct TriedCap {
  std::string flag;
  Kernel kernel;
};

/// From the highest cap down. None where the compiler has no flag for one, or the unit is relocatable.
std::vector<TriedCap> sweep(replay::Evaluator& evaluator, const replay::Version& version, const Kernel& kernel,
                            const analysis::BlockSize& block);

}  // namespace regblame::engines
