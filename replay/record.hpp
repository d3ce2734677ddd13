#pragma once
// From a recompile to a record of the history.

#include "replay/evaluator.hpp"

namespace regblame::replay {

/// What an evaluation of that commit says of `unit`. If it does not compile, the record says so, for that commit alone.
Record record_of_replay(const ReplayableUnit& unit, const std::string& commit, const Evaluation& evaluation);

/// The first line of a compiler's output that says what is wrong.
std::string first_error(std::string_view output);

}  // namespace regblame::replay
