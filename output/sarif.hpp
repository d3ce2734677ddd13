#pragma once
// check's result as SARIF 2.1.0, for code-scanning services.

#include "output/verdicts.hpp"
#include "system/files.hpp"

namespace regblame::output {

/// Each result points at its kernel's definition if that is in the unit's own source under `root`, else at line 1.
void print_sarif(const CheckResult& result, const fs::path& root);

}  // namespace regblame::output
