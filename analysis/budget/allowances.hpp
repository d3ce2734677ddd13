#pragma once
// Which allowance of regblame.lock is which kernel's.

#include "analysis/budget/lock.hpp"

namespace regblame::analysis {

/// The text of a source in the working tree; nothing if it is gone.
using SourceReader = std::function<std::optional<std::string>(const std::string& path)>;

struct Budget {
  Config config;
  std::vector<Allowance> allowances;
  SourceReader read_source{};  ///< with none, every source that is not among the kernels' counts as gone
};

/// For each kernel, the allowance that was written for it, whatever it was called then; null if there is none.
/// `kernels` are all those of their sources, so that a kernel which is still there keeps its own.
std::vector<const Allowance*> allowances_of(const Kernels& kernels, const Budget& budget);

}  // namespace regblame::analysis
