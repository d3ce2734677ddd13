#pragma once
// Finds the fewest edits of a patch that raise a metric, and tests them both ways.

#include "analysis/hunks/lines.hpp"
#include "analysis/hunks/needs.hpp"
#include "model/explanation.hpp"

namespace regblame::analysis {

/// What the parent gives with just some edits applied.
struct SubsetOutcome {
  MetricValue value;     ///< nothing if it does not compile
  std::string errors{};  ///< then, what the compiler said
};

struct HunkOracle {
  /// These may be compiled at the same time. There are never more than compiles_left().
  std::function<std::vector<SubsetOutcome>(const std::vector<Selection>&)> outcomes;
  std::function<std::size_t()> compiles_left;
};

struct HunkQuestion {
  Strings kernel_words;  ///< the names in the kernel's own
  KernelLines lines{};
  std::int64_t before = 0;                     ///< the metric with no edit
  std::int64_t after = 0;                      ///< and with all
  std::map<SourceLine, std::int64_t> gains{};  ///< the instructions that each line of the newer version has gained
  bool keeps_its_name = true;                  ///< if not, host code may have chosen another instance
};

HunkResult find_hunks(const Patch& patch, const HunkQuestion& question, const HunkOracle& oracle);

}  // namespace regblame::analysis
