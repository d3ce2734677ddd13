#pragma once
// Ctrl-C as an exception, so that scratch folders are removed on the way out.

namespace regblame::system {

/// Not a std::exception: nothing but main may catch it.
struct Interrupted {
  int signal = 0;
};

/// From now on SIGINT, SIGTERM and SIGHUP only leave a mark. The same signal again ends the process at once.
void defer_interrupts();

void throw_if_interrupted();

}  // namespace regblame::system
