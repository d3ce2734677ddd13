#pragma once
// What a search leaves in the history, for blame, log and the page.

#include "analysis/hunks/bisection.hpp"
#include "engines/session.hpp"
#include "replay/evaluator.hpp"

namespace regblame::engines {

/// `asked` is the kernel as the search began with it. Nothing if there is nothing to keep.
std::optional<std::string> annotation_for(const analysis::Bisection& result, const Kernel& asked,
                                          const ReplayableUnit& unit);

/// Records the unit for those of `commits` that nobody built. They were compiled for `arch` alone, so for a unit with
/// more architectures only the two ends of `result` are, at a compile each.
void record_commits(Session& session, replay::Evaluator& evaluator, const std::string& arch, Strings commits,
                    const analysis::Bisection& result);

}  // namespace regblame::engines
