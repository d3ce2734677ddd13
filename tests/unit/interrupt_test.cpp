#include "system/interrupt.hpp"

#include <gmock/gmock.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <thread>

#include "system/foreground.hpp"
#include "system/process.hpp"
#include "system/workers.hpp"

namespace regblame::system {
namespace {

using testing::ExitedWithCode;
using testing::KilledBySignal;

/// Ends the process as main would.
[[noreturn]] void on_a_worker(const std::function<void()>& job) {
  try {
    defer_interrupts();
    system::run_jobs(1, 1, [&](std::size_t) { job(); });
  } catch (const Interrupted& interrupt) {
    die_of(interrupt.signal);
  }
  ::_exit(0);
}

TEST(Interrupt, AWorkerKnowsOfASignalAsSoonAsItIsSent) {
  for (int round = 0; round < 20; ++round) {
    for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
      const auto job = [&] {
        ::kill(::getpid(), signal);
        throw_if_interrupted();
        ::_exit(0);
      };
      ASSERT_EXIT((std::signal(signal, SIG_DFL), on_a_worker(job)), KilledBySignal(signal), "");
    }
  }
}

TEST(Interrupt, AProgramThatWasInterruptedWithUsHasNoOutcome) {
  EXPECT_EXIT(on_a_worker([] { run({{"sh", "-c", "kill -TERM $PPID; exit 1"}}); }), KilledBySignal(SIGTERM), "");
}

TEST(Interrupt, ASecondSignalDoesNotWaitForTheJob) {
  const auto job = [] {
    for (int sent = 0; sent < 6000; ++sent) {
      ::kill(::getpid(), SIGTERM);
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
  };
  EXPECT_EXIT(on_a_worker(job), KilledBySignal(SIGTERM), "");
}

TEST(Interrupt, UnderNohupAHangUpIsNone) {
  const auto job = [] {
    ::kill(::getpid(), SIGHUP);
    throw_if_interrupted();
  };
  EXPECT_EXIT((std::signal(SIGHUP, SIG_IGN), on_a_worker(job)), ExitedWithCode(0), "");
}

}  // namespace
}  // namespace regblame::system
