#pragma once
// Tells an edit from a new toolchain, where a pull request has both.

#include "analysis/budget/regression.hpp"
#include "engines/gate/sides.hpp"

namespace regblame::engines {

/// Compiles, with their own flags and the head's compiler, the units of the base in which a loss was excused by the
/// toolchain though more than that differs. Where that cannot be done, it adds to the sides' doubts.
analysis::RecompiledKernels recompile_base(Sides& sides, const fs::path& project_root, const std::string& base_commit,
                                           const std::vector<analysis::Change>& changes,
                                           const std::vector<analysis::Violation>& losses);

}  // namespace regblame::engines
