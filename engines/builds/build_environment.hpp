#pragma once
// The variables with which the user's build runs, so that its compiles go through the launcher.

#include "model/digest.hpp"
#include "system/process.hpp"

namespace regblame::engines {

/// With budgets off, regblame on PATH, and the launcher in CMake's variables.
system::Environment with_launcher(system::Environment environment);

/// Makes `links`, which any other build finds first on PATH under the names of the compilers and their caches.
system::Environment with_links(system::Environment environment, const fs::path& links);

/// Points the paths in a command or a variable from the user's checkout into its copy. A path stays if it leads to what
/// only the user's has, such as a toolkit or a Python environment, unless that is a build tree.
std::string redirected(const std::string& text, const fs::path& original, const fs::path& copy);

/// Equal for two runs of `command` whose variables, compilers and outside scripts agree, wherever their checkouts lie.
/// What only names the session or the CI job does not count, unless the command names it.
Digest environment_digest(const std::string& command, const fs::path& root);

}  // namespace regblame::engines
