#pragma once
// What --help prints.

#include "cli/command_table.hpp"

namespace regblame::cli {

/// The commands, grouped by what the user is doing.
std::string overview_of(const std::vector<CommandSpec>& commands);

std::string help_on(const CommandSpec& command);

}  // namespace regblame::cli
