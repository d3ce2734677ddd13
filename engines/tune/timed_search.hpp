#pragma once
// The search for a cure by the clock.

#include "analysis/tune/result.hpp"
#include "engines/tune/test_bench.hpp"

namespace regblame::engines {

/// `first` is a run of the program as it was built, with kernels in it. `announce` is told of each step.
analysis::Timing tune_by_time(TestBench& bench, const ProgramRun& first, const std::string& pattern,
                              const std::function<void(const std::string&)>& announce);

}  // namespace regblame::engines
