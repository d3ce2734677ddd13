#pragma once
// A register cap at each occupancy step, by running a compile's last stage alone where its toolchain can.

#include "analysis/occupancy.hpp"
#include "replay/compiler.hpp"

namespace regblame::engines {

struct SweepStep {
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
  std::vector<SweepStep> steps;  ///< from the highest cap down
  std::optional<Advice> advice;
  std::string remark;  ///< why there is no advice
};

/// `kernel` is one of the compiler's unit, as it was recorded. The caps are tried on `cut`, and the advice on
/// `version`.
Sweep sweep(replay::Compiler& compiler, const replay::Version& version, const replay::Version& cut,
            const Kernel& kernel, const analysis::BlockSize& block);

}  // namespace regblame::engines
