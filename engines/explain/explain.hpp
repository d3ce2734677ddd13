#pragma once
// Recompiles one unit with line information, and reads its machine code.

#include "model/explanation.hpp"
#include "replay/evaluator.hpp"

namespace regblame::engines {

/// For each kernel that `wanted` takes. Without a disassembler the analysis is empty but for a note. Throws if the
/// version does not compile. `version` is `whole`, or its reduced source.
std::vector<Explanation> explain(replay::Evaluator& evaluator, const replay::Version& whole,
                                 const replay::Version& version, replay::Variation variation,
                                 const std::function<bool(const Kernel&)>& wanted);

/// The lines that hold more registers than they did, and the new ones that hold more than any did; largest first.
std::vector<Rise> rises_between(const Explanation& before, const Explanation& after);

}  // namespace regblame::engines
