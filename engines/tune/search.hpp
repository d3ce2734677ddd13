#pragma once
// The search for a cure by compiling.

#include "analysis/tune/result.hpp"
#include "engines/what_if.hpp"

namespace regblame::engines {

struct TuneLimits {
  std::size_t most_compiles = 20;
  std::size_t jobs = 0;
};

/// `kernel` is one of the subject's. What was compiled before counts toward the limit, so a second search takes the
/// same way.
analysis::Tuning tune(Session& session, replay::CompilePool& pool, const Subject& subject, const Kernel& kernel,
                      const TuneLimits& limits);

/// Those that have most to gain, one for each definition. With nothing to gain anywhere, the worst one.
Kernels kernels_to_tune(Session& session, const Kernels& kernels, std::size_t most);

}  // namespace regblame::engines
