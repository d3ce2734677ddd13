#pragma once
// Jobs spread over threads.

#include <cstddef>
#include <functional>

namespace regblame::system {

/// Calls `job(number)` for each number below `count`, on at most `workers` threads; 0 means one for each core.
/// After a job throws, no more are begun, and the exception comes out here.
void run_jobs(std::size_t count, std::size_t workers, const std::function<void(std::size_t number)>& job);

}  // namespace regblame::system
