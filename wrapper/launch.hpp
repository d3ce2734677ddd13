#pragma once
// One compile: forward it, run it, print what the daemon leaves of its output.

#include <string>
#include <vector>

namespace regblame::wrapper {

/// Returns the exit status, or dies as the compiler did. Whatever goes wrong here, the compiler runs.
int launch(const std::vector<std::string>& command);

}  // namespace regblame::wrapper
