#include "system/interrupt.hpp"

#include <poll.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <thread>

// The signals are blocked, not handled. A handler runs whenever its thread is next scheduled, and by then another
// thread may have taken its interrupted compiler for one that failed. A blocked signal is pending for all at once.

namespace regblame::system {
namespace {

constexpr std::array interrupts{SIGINT, SIGTERM, SIGHUP};

std::atomic<bool> deferring = false;
std::atomic<int> received_signal = 0;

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

void throw_if_interrupted() {
  if (!deferring) return;
  const int pending = pending_interrupt();  // before the mark is read: a signal moves from here to there
  if (const int marked = received_signal; marked != 0) throw Interrupted{marked};
  if (pending != 0) throw Interrupted{pending};
}

TemporaryDirectory scratch_directory() {
  defer_interrupts();
  return TemporaryDirectory();
}

}  // namespace regblame::system
