#include "system/interrupt.hpp"

#include <atomic>
#include <csignal>
#include <initializer_list>

namespace regblame::system {
namespace {

std::atomic<int> received_signal = 0;

}  // namespace

void defer_interrupts() {
  struct sigaction action {};
  action.sa_handler = [](int signal) { received_signal = signal; };
  action.sa_flags = static_cast<int>(SA_RESTART | SA_RESETHAND);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction before {};
    ::sigaction(signal, nullptr, &before);
    if (before.sa_handler != SIG_IGN) ::sigaction(signal, &action, nullptr);  // as under nohup
  }
}

void throw_if_interrupted() {
  if (const int signal = received_signal; signal != 0) throw Interrupted{signal};
}

}  // namespace regblame::system
