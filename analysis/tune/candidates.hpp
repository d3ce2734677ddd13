#pragma once
// The cures that can be tried for one kernel, each kind in the order of its promise.

#include <functional>

#include "analysis/tune/aim.hpp"
#include "analysis/tune/cure.hpp"
#include "analysis/why/unrolling.hpp"

namespace regblame::analysis {

struct Patient {
  Kernel kernel;
  BlockSize block;
  std::optional<KernelHead> head{};
  /// The largest block of any kernel that shares its definition. Nothing unless all of those are known.
  MetricValue largest_block{};
  std::string why_no_bound{};  ///< if there is no such size, though the kernel could be annotated
  std::vector<LoopInCode> loops{};
  std::function<std::string(std::int64_t cap)> flag_for{};  ///< empty where the compiler has no such flag
};

/// The ways to hold it to so many registers.
struct Caps {
  std::optional<Cure> by_bounds{};
  std::optional<Cure> by_annotation{};  ///< which needs no block size
  std::optional<Cure> by_flag{};

  std::optional<Cure> plainest() const {
    if (by_bounds) return by_bounds;
    return by_annotation ? by_annotation : by_flag;
  }
};
Caps caps_for(const Patient& patient, std::int64_t registers);

/// Those that leave the compiler more registers.
std::vector<Cure> looser_cures(const Patient& patient);

/// Each keeps one loop rolled. The loops with the most code of their own come first.
std::vector<Cure> rolled_loops(const Patient& patient);

Cure both(Cure one, const Cure& other);

}  // namespace regblame::analysis
