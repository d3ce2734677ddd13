#pragma once
// Whether a search compiles the whole unit or its reduced source. It is an argument of each step that compiles.

#include "engines/bisect/kernel_tracker.hpp"
#include "replay/reduced_source.hpp"

namespace regblame::engines {

/// A kernel before and after a change.
struct ChangedKernel {
  Kernel before;
  Kernel after;
};

struct Reduction {
  /// Other instances that will be asked about. A reduced source keeps them too, so that one compile serves all.
  std::vector<ChangedKernel> companions{};
  /// If set, the versions between these are compiled reduced. Each keeps what these need, so that versions with the
  /// same code are reduced to the same text.
  std::optional<Ends> recorded{};
  std::vector<replay::ReductionInput> recorded_inputs{};
};

/// What the steps of a search in one unit and architecture share.
struct SearchedUnit {
  replay::Evaluator& evaluator;
  KernelTracker& tracker;
  Metric metric;
};

/// `reduction`, for the versions between `recorded`.
Reduction reduced_between(const SearchedUnit& unit, Reduction reduction, const Ends& recorded);
/// Both ends reduced, if they then give the same metrics.
std::optional<Ends> reduced_ends(const SearchedUnit& unit, const Reduction& reduction, const Ends& ends);

/// Among the kernels of a reduced source, which keeps it under the name that it has at either end.
std::optional<Kernel> find_in_reduced(const Kernels& kernels, const Ends& ends);
/// Nothing if the version does not compile, or lacks the kernel.
std::optional<Kernel> kernel_in(const SearchedUnit& unit, const Reduction& reduction, const replay::Version& version,
                                const std::string& what);

}  // namespace regblame::engines
