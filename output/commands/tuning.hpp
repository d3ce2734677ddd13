#pragma once
// The output of tune.

#include "analysis/tune/result.hpp"
#include "output/format/json.hpp"

namespace regblame::output {

/// What is recommended, what it does to others, and what else to know.
Strings conclusion_of(const analysis::Tuning& tuning);

void print_tuning(const analysis::Tuning& tuning);
void print_timing(const analysis::Timing& timing);
void print_patch(const std::string& patch);

Json json_of_tuning(const analysis::Tuning& tuning);
Json json_of_timing(const analysis::Timing& timing);

}  // namespace regblame::output
