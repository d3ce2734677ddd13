#pragma once
// The subsets of a parent and its child that have been compiled, and their metrics.

#include "analysis/hunks/hunk_search.hpp"

namespace regblame::analysis {

class TriedSubsets {
 public:
  TriedSubsets(const Patch& patch, const Needs& needs, const HunkQuestion& question, const HunkOracle& oracle);

  /// Compiles those that are not known yet, as far as the compiles last.
  void learn(const std::vector<Selection>& selections);
  /// Nothing if it does not compile, or was not compiled.
  MetricValue value(const Selection& selection) const;
  bool is_known(const Selection& selection) const { return outcomes_.contains(selection); }
  bool is_out_of_compiles() const { return is_out_of_compiles_; }
  std::size_t compiles() const { return compiles_; }
  const std::map<Selection, SubsetOutcome>& known() const { return outcomes_; }

  /// For one that does not compile: with those edits of `within` that have to do with a name in the errors.
  Selection with_what_errors_ask(const Selection& selection, const Selection& within) const;
  /// The same the other way: without its own edits that use such a name.
  Selection without_what_errors_blame(const Selection& selection) const;

 private:
  std::set<std::string> names_in_errors(const Selection& selection) const;

  const Patch& patch_;
  const Needs& needs_;
  const HunkOracle& oracle_;
  std::map<Selection, SubsetOutcome> outcomes_;
  std::size_t compiles_ = 0;
  bool is_out_of_compiles_ = false;
};

}  // namespace regblame::analysis
