#pragma once
// Tells an edit from a new toolchain, where a pull request has both.

#include "core/budget/regression.hpp"
#include "replay/gate/sides.hpp"

namespace regblame::replay {

/// Compiles, with their own flags and the head's compiler, the units of the base in which a loss was excused by the
/// toolchain though more than that differs. Where that cannot be done, it adds to the sides' doubts.
core::RecompiledKernels recompile_base(Sides& sides, const fs::path& project_root, const std::string& base_commit,
                                       const std::vector<core::Change>& changes,
                                       const std::vector<core::Violation>& losses);

}  // namespace regblame::replay
