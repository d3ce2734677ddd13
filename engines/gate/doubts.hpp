#pragma once
// Why a check cannot pass though it found no violation, and the command that settles that.

#include "engines/gate/checker.hpp"
#include "engines/gate/sides.hpp"

namespace regblame::engines {

/// Fills in the doubts and the remedy of a result that is otherwise complete, and notes what was left out.
void add_doubts(output::CheckResult& result, Session& session, const CheckRequest& request, const SidesRequest& scope,
                const Sides& sides, const analysis::Config& config);

}  // namespace regblame::engines
