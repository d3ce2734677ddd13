#pragma once
// Ctrl-C as an exception, so that scratch directories are removed on the way out.

#include "system/files.hpp"

namespace regblame::system {

/// Not a std::exception: nothing but main may catch it.
struct Interrupted {
  int signal = 0;
};

/// From now on SIGINT, SIGTERM and SIGHUP only leave a mark. The same signal again ends the process at once.
/// The first call must come before any thread is started.
void defer_interrupts();

/// Sees a signal on any thread from the moment it is sent, so before the end of a child that was sent it too.
void throw_if_interrupted();

/// A temporary directory that an interrupt does not leave behind.
TemporaryDirectory scratch_directory();

}  // namespace regblame::system
