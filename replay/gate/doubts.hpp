#pragma once
// Why a check cannot pass though it found no violation, and the command that settles that.

#include "replay/gate/checker.hpp"
#include "replay/gate/sides.hpp"

namespace regblame::replay {

/// Fills in the doubts and the remedy of a result that is otherwise complete, and notes what was left out.
void add_doubts(output::CheckResult& result, Session& session, const CheckRequest& request, const SidesRequest& scope,
                const Sides& sides, const analysis::Config& config);

}  // namespace regblame::replay
