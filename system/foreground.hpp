#pragma once
// Running a program so that nobody can tell that there is a process in between.

#include <string>
#include <vector>

#include "system/process.hpp"

namespace regblame::system {

/// Runs a program with all our descriptors, and hands it the signals that we get. Its standard error is kept instead
/// of shown, and its standard output too if `keep_output`; where ours is a terminal, it sees one.
/// If we are killed, so is the program.
Outcome run_in_foreground(const std::vector<std::string>& arguments, bool keep_output);

/// Becomes the program; if that fails, says why and exits as a shell would.
[[noreturn]] void become(const std::vector<std::string>& arguments);

/// Ends this process as the signal would.
[[noreturn]] void die_of(int signal);

}  // namespace regblame::system
