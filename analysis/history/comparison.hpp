#pragma once
// The kernels of one tree, and the changes between two.

#include "analysis/history/answers.hpp"
#include "analysis/history/tree_state.hpp"

namespace regblame::analysis {

using KernelLoader = std::function<Kernels(const Measurement&)>;

/// The units of a tree, and how to choose among their measurements.
struct TreeView {
  std::vector<UnitState> units{};
  Distance distance{};  ///< none for a working tree
  Digest build_config{};
};

std::vector<Unknown> unmeasured_of(const TreeView& tree);

/// A commit has the metrics of every architecture that it was built for; a working tree, those of its last compile.
Snapshot snapshot_of(const TreeView& tree, const KernelLoader& load);

/// What a comparison needs besides its two trees.
struct ComparisonContext {
  Strings changed{};  ///< the paths that differ between the trees
  KernelLoader load{};
  PairingHints hints{};
  bool are_chosen = false;  ///< each unit's one measurement is the one to compare
};

/// A unit whose files differ is compared through measurements with equal flags and toolchain where it has such.
/// A unit, or an architecture, that is unmeasured on either side is listed as that, and none of its kernels is called
/// added or removed.
Comparison compare(const TreeView& before, const TreeView& after, const ComparisonContext& context);

}  // namespace regblame::analysis
