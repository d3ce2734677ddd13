// What the CUDA driver calls in each process of a program that "regblame run" has started. It writes to one file of its
// own, and never to the program's streams.

#include <unistd.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <mutex>
#include <thread>

#include "trace/tally.hpp"

namespace regblame::trace {
namespace {

constexpr std::size_t buffer_size = 1 << 20;
/// What a crash can lose.
constexpr std::chrono::milliseconds flush_period{100};

struct Tracer {
  Cupti cupti;
  pid_t process = ::getpid();
  std::string file;
  std::mutex flushing;  ///< held for a whole flush, in which CUPTI calls back
  bool has_ended = false;
  std::mutex counting;
  Tally tally;
  bool has_news = true;
};

/// Never destroyed: CUPTI and our thread may use it while the program exits.
Tracer& tracer() {
  static auto* const only = new Tracer;
  return *only;
}

void give_buffer(std::uint8_t** buffer, std::size_t* size, std::size_t* most_records) {
  *buffer = static_cast<std::uint8_t*>(std::malloc(buffer_size));
  *size = *buffer != nullptr ? buffer_size : 0;
  *most_records = 0;
}

void take_buffer(void*, std::uint32_t, std::uint8_t* buffer, std::size_t, std::size_t filled) {
  Tracer& own = tracer();
  const std::scoped_lock lock(own.counting);
  for (const KernelRecord* record = nullptr;
       filled > 0 && (record = own.cupti.next(buffer, filled, record)) != nullptr;)
    own.tally.add(*record);
  if (own.cupti.take_dropped() > 0)
    own.tally.add_problem("CUPTI dropped some launches, so counts and times are too low");
  own.has_news = true;
  std::free(buffer);
}

/// A reader sees the old file or the new one.
void write_tally() {
  Tracer& own = tracer();
  std::unique_lock lock(own.counting);
  if (!own.has_news) return;
  own.has_news = false;
  const std::string text = own.tally.text();
  lock.unlock();
  const std::string draft = own.file + ".new";
  std::ofstream stream(draft);
  stream << text;
  stream.close();
  if (stream) std::rename(draft.c_str(), own.file.c_str());
}

/// Returns whether there is more to come.
bool flush(bool is_last) {
  Tracer& own = tracer();
  if (own.process != ::getpid()) return false;  // a fork, which has none of our threads
  const std::scoped_lock lock(own.flushing);
  if (own.has_ended) return false;
  own.has_ended = is_last;
  if (!own.tally.has_gpus()) {
    std::vector<Gpu> gpus = visible_gpus();
    if (gpus.empty() && !is_last) return true;
    const std::scoped_lock counting(own.counting);
    own.tally.set_gpus(std::move(gpus));
  }
  own.cupti.flush(is_last);
  if (is_last && own.cupti.has_other_subscriber()) {
    const std::scoped_lock counting(own.counting);
    own.tally.add_problem("the program started a profiler of its own; launches from then on are missing");
    own.has_news = true;
  }
  write_tally();
  return !is_last;
}

/// The program's signals must not come to our thread.
void start_flushing() {
  sigset_t all;
  sigset_t original;
  sigfillset(&all);
  ::pthread_sigmask(SIG_BLOCK, &all, &original);
  std::thread([] {
    do {
      std::this_thread::sleep_for(flush_period);
    } while (flush(false));
  }).detach();
  ::pthread_sigmask(SIG_SETMASK, &original, nullptr);
}

void start(const std::string& directory) {
  Tracer& own = tracer();
  char host[256] = {};
  ::gethostname(host, sizeof host - 1);
  own.file = directory + "/" + host + "-" + std::to_string(own.process) + "-" +
             std::to_string(std::chrono::system_clock::now().time_since_epoch().count()) + ".trace";
  try {
    own.cupti.start(give_buffer, take_buffer);
    write_tally();
    std::atexit([] { flush(true); });
    start_flushing();
  } catch (const std::runtime_error& error) {
    own.tally.add_problem(error.what());
    own.has_news = true;
    write_tally();
  }
}

}  // namespace
}  // namespace regblame::trace

extern "C" int InitializeInjection() {  // NOLINT(readability-identifier-naming): the driver looks for this name
  static std::atomic_flag has_started;
  const char* const directory = std::getenv("REGBLAME_TRACE_FOLDER");
  if (directory != nullptr && !has_started.test_and_set()) regblame::trace::start(directory);
  return 1;
}
