#pragma once
// Running a build's commands through regblame-launch, so that they are recorded.

#include "engines/builds/tree_commands.hpp"
#include "system/process.hpp"

namespace regblame::engines {

fs::path launcher_program();

/// For a run with a command's parsed flags, which hold what these variables add.
system::Environment without_flag_variables(system::Environment environment, const TreeCommand& command);

/// Runs `step` with that command's compiler, in its directory.
system::Outcome run_through_launcher(const TreeCommand& command, const toolchains::Step& step,
                                     const system::Environment& environment);

}  // namespace regblame::engines
