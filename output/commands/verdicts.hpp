#pragma once
// What check found, in each format.

#include "analysis/budget/judge.hpp"
#include "output/text/diagnostics.hpp"
#include "output/text/kernel_tables.hpp"

namespace regblame::output {

/// How the sides were measured.
enum class Method { recorded, configured, built };

/// What a verdict rests on.
struct Coverage {
  Method method = Method::recorded;
  std::size_t compiles = 0;
  std::size_t builds = 0;
  // Of a configured tree: its sources, those of them that are checked, and those of them that differ from the base's.
  std::size_t units = 0;
  std::size_t covered_units = 0;
  std::size_t changed_units = 0;
  std::string assumption{};
  Strings notes{};  ///< of what was left out
};

struct CheckResult {
  std::string commit;
  analysis::Snapshot snapshot;
  analysis::Judgement judgement;
  std::vector<Unknown>
      unknowns;  ///< all that is not known. With no violation, it passes only if none of them is needed
  std::string base;
  std::optional<analysis::Comparison> comparison;
  bool has_budget = false;
  std::string base_as_given;
  std::string build_option;  ///< --command or --configure with its value, as it is typed
  Coverage coverage;
  bool is_turned_off = false;  ///< by REGBLAME_BUDGET
  std::string remedy;          ///< the command that settles the doubts, if a build can

  std::string scope;  ///< the glob of the sources that were checked, if not all

  Exit status() const;
  /// The units with no metrics that a verdict needs.
  std::vector<Unknown> unmeasured(bool in_base) const;
  /// A sentence for each other reason why it cannot pass.
  Strings doubts() const;
};

inline constexpr const char* turned_off_warning = "nothing was judged: REGBLAME_BUDGET is off";

/// How the sides were measured, what was assumed and what was left out: a line for each.
Strings coverage_lines(const CheckResult& result);

void print_check(const CheckResult& result, Format format, const BlockSizes& block_size, const Whereabouts& reader);

}  // namespace regblame::output
