#pragma once
// What all recompiles of one command share: scratch checkouts, the cache, and the count of compiles. Safe for several
// threads.

#include <deque>
#include <functional>
#include <limits>

#include "replay/scratch.hpp"
#include "replay/trial_cache.hpp"

namespace regblame::replay {

/// Ends a search, as Ctrl-C would. It says nothing of the version that was asked for.
struct OutOfCompiles : std::runtime_error {
  OutOfCompiles()
      : std::runtime_error(
            "the compiles ran out; go on with a higher --max-compiles, and those made so far are reused") {}
};

struct CompileLimit {
  std::size_t most = std::numeric_limits<std::size_t>::max();
  std::function<void(std::size_t number, const std::string& what)> announce = [](std::size_t, const std::string&) {};
};

class CompilePool {
 public:
  /// `cache` is a directory. It is left out where the results go into the history anyway.
  explicit CompilePool(fs::path project_root, fs::path cache = {}, CompileLimit limit = {})
      : project_root_(std::move(project_root)), cache_(std::move(cache)), limit_(std::move(limit)) {}

  /// A checkout that no other thread uses, until the pointer is gone.
  std::shared_ptr<Scratch> borrow();
  TrialCache& cache() { return cache_; }

  /// Throws OutOfCompiles.
  void count_compile(const std::string& what);
  // These two are for when no compile is under way.
  std::size_t compiles() const { return compiles_; }
  std::size_t compiles_left() const { return limit_.most - compiles_; }

 private:
  fs::path project_root_;
  TrialCache cache_;
  CompileLimit limit_;
  std::mutex mutex_;
  std::deque<Scratch> scratches_;
  std::set<std::size_t> free_;
  std::size_t compiles_ = 0;
};

}  // namespace regblame::replay
