#pragma once
// The kernels of one tree, and the changes between two.

#include "core/history/answers.hpp"
#include "core/history/tree_state.hpp"

namespace regblame::core {

using KernelLoader = std::function<Kernels(const Measurement&)>;

/// The units of a tree, and how to choose among their measurements.
struct TreeView {
  std::vector<UnitState> units;
  Distance distance;
};

std::vector<Unmeasured> unmeasured_of(const TreeView& tree);

Snapshot snapshot_of(const TreeView& tree, const KernelLoader& load);

/// `changed` are the paths that differ between the trees. A unit is compared through measurements with equal flags and
/// toolchain where it has such. One that is unmeasured on either side is listed as that, and none of its kernels
/// is called added or removed.
Comparison compare(const TreeView& before, const TreeView& after, const Strings& changed, const KernelLoader& load,
                   const PairingHints& hints);

}  // namespace regblame::core
