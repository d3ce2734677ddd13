#pragma once
// Tells an edit from a new toolchain, where a pull request has both.

#include "core/budget/regression.hpp"
#include "replay/gate/sides.hpp"

namespace regblame::replay {

/// Compiles a unit of the base with its own flags and the compiler of `head`, and adds its kernels to `recompiled`.
/// `root` is the checkout that has its generated files. Returns why that cannot be done, or nothing.
std::string recompile_with_heads_toolchain(const core::ManifestUnit& base, const core::ManifestUnit& head,
                                           const fs::path& root, const std::string& commit,
                                           core::RecompiledKernels& recompiled);

}  // namespace regblame::replay
