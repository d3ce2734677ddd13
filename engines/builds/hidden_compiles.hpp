#pragma once
// A build can compile GPU code where its tool lists no compile: in a script, or in an external project.

#include "engines/builds/group_keys.hpp"

namespace regblame::engines {

/// A sentence for each such place that these changed files may reach.
Strings hidden_compiles(const GroupKeys& keys, const std::vector<analysis::ChangedFile>& changed);

}  // namespace regblame::engines
