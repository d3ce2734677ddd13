#pragma once
// Budgets' findings as sentences, for a compile's errors and for the command line alike.

#include "analysis/budget/judge.hpp"
#include "analysis/history/answers.hpp"
#include "model/explanation.hpp"
#include "output/text/consequence.hpp"
#include "output/text/kernel_tables.hpp"

namespace regblame::output {

/// A path is printed from the root for a reader who is there, and whole for any other, so that an editor finds it.
struct Whereabouts {
  std::string root;
  std::string directory;
  std::size_t width = screen_width();
};

/// "blur<5> uses 72 registers on sm_90; the budget is 64 (regblame.toml:7)"
std::string summary_of(const analysis::Violation& violation);
std::string summary_of(const analysis::Violation& violation, const std::string& kernel_name);

/// As a compiler would say them, each with its consequence, and the first with what to do next; past `most`, only how
/// many more. Safe for a terminal.
std::string diagnostics_for(const std::vector<analysis::Violation>& violations, const Whereabouts& reader,
                            std::size_t most = 20);

/// A note for each of the first few kernels that a compile changed.
std::string notes_for(std::vector<analysis::Change> changes, const Whereabouts& reader, const BlockSizes& block_size);

/// Where it is defined, or else its unit's source with no line.
SourceLine definition_of(const Kernel& kernel);

std::string summary_of(const analysis::Undecided& undecided);

/// "regblame.toml:7: error: ..."
std::string diagnostic_for(const analysis::FileError& error, analysis::Level level = analysis::Level::error);

}  // namespace regblame::output
