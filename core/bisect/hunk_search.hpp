#pragma once
// Finds the fewest pieces of a patch that raise a figure, and tests them both ways.

#include "core/bisect/patch.hpp"
#include "core/kernel.hpp"

namespace regblame::core {

enum class HunkVerdict {
  single,   ///< one hunk does it
  joint,    ///< several hunks do it only together
  several,  ///< there is more than one cause
  undetermined,
};
std::string_view name_of(HunkVerdict verdict);

/// A compile that the verdict rests on.
struct Proof {
  bool reverted = false;           ///< from the child; otherwise applied to the parent
  std::vector<std::size_t> hunks;  ///< their places in the result
  std::size_t more_pieces = 0;     ///< that had to be reverted with them
  Figure value;                    ///< nothing if that does not compile
};

struct HunkResult {
  HunkVerdict verdict = HunkVerdict::undetermined;
  std::vector<Hunk> hunks;  ///< each confirmed by a compile; if undetermined, the fewest known to be enough
  std::vector<Proof> proofs;
};

struct HunkOracle {
  /// The figure with just these pieces applied to the parent; nothing if that does not compile.
  std::function<Figure(const Selection&)> value;
  std::function<std::size_t()> compiles_left;
};

/// `before` and `after` are the figures with no piece and with all. `kernel_words` are the names in the kernel's own.
HunkResult find_hunks(const Patch& patch, const Strings& kernel_words, std::int64_t before, std::int64_t after,
                      const HunkOracle& oracle);

}  // namespace regblame::core
