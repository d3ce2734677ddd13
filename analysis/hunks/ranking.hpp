#pragma once
// Which edits to try first, and which of several that compile only together to name. These are guesses from the text:
// they choose among what compiles have proved, and prove nothing.

#include "analysis/hunks/needs.hpp"

namespace regblame::analysis {

/// What the compiles so far have shown of single edits.
struct SeenEdits {
  Selection needed;    ///< they had to stay because the rest did not compile without them
  Selection counting;  ///< without them it compiled, to a lower value
};

class Ranking {
 public:
  /// `nearness` is for each edit.
  Ranking(const Patch& patch, const Needs& needs, std::vector<Nearness> nearness)
      : patch_(patch), needs_(needs), nearness_(std::move(nearness)) {}

  Nearness nearness(const Selection& unit) const;
  /// The edits of each hunk, within one definition; or each edit by itself. The likeliest come first.
  std::vector<Selection> units_of(const Selection& selection, bool by_line) const;
  /// Those that are there for their own sake. A declaration is, if its users only follow its change of name.
  Selection suspects_in(const Selection& selection) const;
  /// Of edits that compile only together, those that are likeliest to change the code.
  Selection weightiest_of(const Selection& tied, const SeenEdits& seen) const;

 private:
  const Patch& patch_;
  const Needs& needs_;
  std::vector<Nearness> nearness_;
};

}  // namespace regblame::analysis
