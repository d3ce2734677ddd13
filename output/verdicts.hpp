#pragma once
// What check found, in each format.

#include "core/budget/judge.hpp"
#include "output/diagnostics.hpp"
#include "output/kernel_tables.hpp"

namespace regblame::output {

struct CheckResult {
  std::string commit;
  core::Snapshot snapshot;
  core::Judgement judgement;
  core::Strings doubts;  ///< why it cannot pass even with no violation, the unmeasured units aside
  std::string base;
  std::optional<core::Comparison> comparison;
  bool has_budget = false;
  std::vector<core::Unmeasured> ptx_targets;  ///< they are listed, and are no reason for doubt
  std::string base_as_given;
  std::string head_built_with;  ///< the command, if the checked side was built in a scratch checkout
  std::string remedy;           ///< the command that settles the doubts, if a build can

  std::string scope;  ///< the glob of the sources that were checked, if not all

  Exit status() const;
};

void print_check(const CheckResult& result, Format format, const BlockSizes& block_size, const Whereabouts& reader);

}  // namespace regblame::output
