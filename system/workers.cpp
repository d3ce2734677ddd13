#include "system/workers.hpp"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <vector>

#include "system/interrupt.hpp"

namespace regblame::system {

void run_jobs(std::size_t count, std::size_t workers, const std::function<void(std::size_t)>& job) {
  defer_interrupts();  // the threads inherit it
  // A batch job is given only some of its node's cores.
  if (cpu_set_t cores{}; workers == 0)
    workers = ::sched_getaffinity(0, sizeof cores, &cores) == 0 ? static_cast<std::size_t>(CPU_COUNT(&cores)) : 1;
  std::atomic<std::size_t> next = 0;
  std::vector<std::future<void>> threads;
  for (std::size_t worker = 0; worker < std::min(workers, count); ++worker) {
    threads.push_back(std::async(std::launch::async, [&] {
      try {
        for (std::size_t number = 0; (number = next++) < count;) job(number);
      } catch (...) {
        next = count;
        throw;
      }
    }));
  }
  for (std::future<void>& thread : threads) thread.get();
}

}  // namespace regblame::system
