#pragma once
// Running a program so that nobody can tell that there is a process in between.

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "system/process.hpp"

namespace regblame::system {

/// Undoes what a parent can leave behind to our harm: with SIGCHLD ignored no child can be waited for, and the number
/// of a closed standard stream would go to the next socket. A program that we run still gets SIGCHLD as it was left.
void prepare_to_supervise();

struct OutputListener {
  /// With the stream of ours that the bytes were meant for. Where both are one file, that is standard error, and the
  /// bytes are in the order in which they were written.
  std::function<void(int stream, std::string_view bytes)> heard;
  /// Once, when a tenth of a second has passed since anything new was heard.
  std::function<void()> paused;
};

/// Runs a program with all our descriptors, and hands it the signals that we get. Its two output streams go to the
/// listener; where ours is a terminal, it sees one. If we are killed, so is the program.
Outcome run_in_foreground(const std::vector<std::string>& arguments, const OutputListener& listener);

/// Runs a program with our very streams and these variables more, and hands it the signals that we get.
Outcome run_attached(const std::vector<std::string>& arguments, const Environment& variables);

/// Becomes the program; if that fails, says why and exits as a shell would.
[[noreturn]] void become(const std::vector<std::string>& arguments);

/// Ends this process as the signal would.
[[noreturn]] void die_of(int signal);

}  // namespace regblame::system
