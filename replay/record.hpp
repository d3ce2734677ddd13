#pragma once
// Measuring a commit that nobody built.

#include "replay/compiler.hpp"

namespace regblame::replay {

/// The unit at that commit, compiled with its recorded command. If it does not compile, the record says so, for that
/// commit alone. `earlier` are this run's trials of the unit: one that read the same files spares the compile.
Record replay_at(Compiler& compiler, const std::string& commit, std::vector<Trial>& earlier, bool& compiled);

/// What `trial`, which the compiler made of that commit, says of `unit`.
Record record_of_replay(const ReplayableUnit& unit, const Scratch& scratch, const std::string& commit,
                        const Trial& trial);

/// The first line of a compiler's output that says what is wrong.
std::string first_error(std::string_view output);

}  // namespace regblame::replay
