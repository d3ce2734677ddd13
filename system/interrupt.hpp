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
bool is_interrupted();

/// A temporary directory that an interrupt does not leave behind. That of a process that was killed is removed by
/// the next one that makes any.
class ScratchDirectory {
 public:
  ScratchDirectory();
  ScratchDirectory(const ScratchDirectory&) = delete;
  ScratchDirectory& operator=(const ScratchDirectory&) = delete;
  ~ScratchDirectory();
  const fs::path& path() const { return path_; }

 private:
  fs::path path_;
  Descriptor lock_;  ///< on the directory, for as long as its process lives
};

void remove_abandoned_scratch();

}  // namespace regblame::system
