#include "system/interrupt.hpp"

#include <poll.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <array>
#include <atomic>
#include <csignal>
#include <mutex>
#include <thread>

// The signals are blocked, not handled. A handler runs whenever its thread is next scheduled, and by then another
// thread may have taken its interrupted compiler for one that failed. A blocked signal is pending for all at once.

namespace regblame::system {
namespace {

constexpr std::array interrupts{SIGINT, SIGTERM, SIGHUP};

std::atomic<bool> deferring = false;
std::atomic<int> received_signal = 0;

constexpr const char* scratch_prefix = "regblame-scratch-";

/// Nothing for a link, another user's directory, or one that is locked.
Descriptor lock_own_directory(const fs::path& path) {
  Descriptor directory(::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  struct stat status {};
  const bool is_own = directory && ::fstat(directory.get(), &status) == 0 && status.st_uid == ::geteuid();
  if (!is_own || ::flock(directory.get(), LOCK_EX | LOCK_NB) != 0) return {};
  return directory;
}

int pending_interrupt() {
  sigset_t pending;
  ::sigpending(&pending);
  for (const int signal : interrupts) {
    if (sigismember(&pending, signal) == 1) return signal;
  }
  return 0;
}

/// Marks the first signal before taking it, so that it is always either pending or marked. Then lets the next through.
void watch(const Descriptor& signals) {
  pollfd waiting{signals.get(), POLLIN, 0};
  while ((received_signal = pending_interrupt()) == 0) ::poll(&waiting, 1, -1);
  sigset_t first;
  sigemptyset(&first);
  sigaddset(&first, received_signal);
  ::sigwaitinfo(&first, nullptr);
  ::pthread_sigmask(SIG_UNBLOCK, &first, nullptr);
  while (true) ::pause();
}

}  // namespace

void defer_interrupts() {
  if (deferring.exchange(true)) return;
  sigset_t deferred;
  sigemptyset(&deferred);
  for (const int signal : interrupts) {
    struct sigaction action {};
    ::sigaction(signal, nullptr, &action);
    if (action.sa_handler != SIG_IGN) sigaddset(&deferred, signal);  // as under nohup
  }
  Descriptor signals(::signalfd(-1, &deferred, SFD_CLOEXEC));
  if (!signals) throw_errno("cannot watch for signals");
  ::pthread_sigmask(SIG_BLOCK, &deferred, nullptr);
  std::thread(watch, std::move(signals)).detach();
}

bool is_interrupted() {
  return deferring && (pending_interrupt() != 0 || received_signal != 0);
}

void throw_if_interrupted() {
  if (!deferring) return;
  const int pending = pending_interrupt();  // before the mark is read: a signal moves from here to there
  if (const int marked = received_signal; marked != 0) throw Interrupted{marked};
  if (pending != 0) throw Interrupted{pending};
}

void remove_abandoned_scratch() {
  std::error_code ignored;
  for (const fs::path& path : fs::directory_iterator(fs::temp_directory_path(), ignored)) {
    if (!path.filename().native().starts_with(scratch_prefix)) continue;
    if (const Descriptor lock = lock_own_directory(path)) fs::remove_all(path, ignored);
  }
}

ScratchDirectory::ScratchDirectory() {
  defer_interrupts();
  static std::once_flag has_tidied;
  std::call_once(has_tidied, remove_abandoned_scratch);
  // It gets its name only once it is locked, or another process would take it for abandoned.
  const TemporaryDirectory made("regblame-");
  lock_ = lock_own_directory(made.path());
  const std::string suffix = made.path().filename().native().substr(std::string_view("regblame-").size());
  path_ = made.path().parent_path() / ((lock_ ? scratch_prefix : "regblame-unlocked-") + suffix);
  fs::rename(made.path(), path_);
}

ScratchDirectory::~ScratchDirectory() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace regblame::system
