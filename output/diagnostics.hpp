#pragma once
// Budgets' findings as sentences, for a compile's errors and for the command line alike.

#include "core/budget/judge.hpp"
#include "output/consequence.hpp"

namespace regblame::output {

/// "blur<5> uses 72 registers on sm_90; the budget is 64 (regblame.toml:7)"
std::string summary_of(const core::Violation& violation);

/// As a compiler would say them, each with its consequence and what to do next; past `most`, only how many more.
/// Safe for a terminal.
std::string diagnostics_for(const std::vector<core::Violation>& violations, std::size_t most = 20);

std::string summary_of(const core::Undecided& undecided);

/// "regblame.toml:7: error: ..."
std::string diagnostic_for(const core::FileError& error, core::Level level = core::Level::error);

}  // namespace regblame::output
