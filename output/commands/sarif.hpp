#pragma once
// check's result as SARIF 2.1.0, for code-scanning services.

#include "output/commands/verdicts.hpp"

namespace regblame::output {

/// Each result points at its kernel's definition, or where that is not known at the first line of its source.
void print_sarif(const CheckResult& result);

}  // namespace regblame::output
