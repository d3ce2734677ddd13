#pragma once
// The GPU compiles and device links among a build tree's commands.

#include "ninja/tree.hpp"
#include "toolchains/command.hpp"

namespace regblame::replay {

struct TreeCommand {
  ninja::Edge edge;
  core::Strings launchers;  ///< the words in front of the compiler
  std::string compiler;     ///< empty if the command makes no device code
  core::CompileCommand parsed;
  bool complete = true;  ///< false if an options file is gone, as Ninja's are after each command
};

TreeCommand understand(ninja::Edge edge);

/// From Ninja, else from compile_commands.json. Nothing if the folder has neither.
std::optional<std::vector<TreeCommand>> commands_of_tree(const fs::path& folder);

/// The words of a shell command, and of nothing before the last "cd DIR &&".
core::Strings words_of(const ninja::Edge& edge);

}  // namespace regblame::replay
