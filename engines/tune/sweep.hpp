#pragma once
// A register cap at each occupancy threshold.

#include "analysis/occupancy.hpp"
#include "replay/evaluator.hpp"

namespace regblame::engines {

struct TriedCap {
  std::int64_t cap = 0;
  std::string flag;  ///< that sets it
  Kernel kernel;
};

/// Something to paste, and what a whole compile with that very thing gave.
struct Advice {
  std::string text;
  Kernel kernel;
};

struct Sweep {
  std::vector<TriedCap> caps;  ///< from the highest cap down
  std::optional<Advice> advice;
  std::string remark;  ///< why there is no advice
};

/// `kernel` is one of the unit's, as it was recorded. The caps are tried on `reduced`, and the advice on
/// `version`.
Sweep sweep(replay::Evaluator& evaluator, const replay::Version& version, const replay::Version& reduced,
            const Kernel& kernel, const analysis::BlockSize& block);

}  // namespace regblame::engines
