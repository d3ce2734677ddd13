#pragma once
// One process's launches, summed up by kernel and shape, so that its size does not grow with their number.

#include <map>
#include <set>
#include <tuple>

#include "trace/cupti.hpp"

namespace regblame::trace {

class Tally {
 public:
  void add(const KernelRecord& record);
  void add_problem(const std::string& problem) { problems_.insert(problem); }
  void set_gpus(std::vector<Gpu> gpus) { gpus_ = std::move(gpus); }
  bool has_gpus() const { return !gpus_.empty(); }

  /// Lines of "gpu NUMBER CAPABILITY NAME", "problem TEXT", and
  /// "kernel GPU REGISTERS STATIC_SHARED THREADS DYNAMIC_SHARED COUNT NANOSECONDS DEVIATION SYMBOL".
  std::string text() const;

 private:
  struct Sums {
    std::uint64_t count = 0;
    std::uint64_t nanoseconds = 0;
    long double squares = 0;
  };
  /// The numbers of a line, up to its dynamic shared memory.
  using Shape = std::tuple<std::uint32_t, int, int, int, int>;

  std::map<std::string, std::map<Shape, Sums>, std::less<>> kernels_;
  std::set<std::string> problems_;
  std::vector<Gpu> gpus_;
};

}  // namespace regblame::trace
