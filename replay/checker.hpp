#pragma once
// Gathers what check and accept decide on. With --command it first builds, in a scratch checkout, each side for which
// no figures stand.

#include "output/verdicts.hpp"
#include "replay/session.hpp"

namespace regblame::replay {

struct CheckRequest {
  std::string verb;       ///< the command that asks, for the remedy
  std::string commit{};   ///< empty for the working tree
  std::string base{};     ///< as it was typed
  std::string command{};  ///< the user's build
};

output::CheckResult check(Session& session, const CheckRequest& request, const core::Budget& budget);

/// Whether a kernel's unit is among those, with figures that are no grounds for a verdict.
const core::Unmeasured* doubt_about(const core::Kernel& kernel, const std::vector<core::Unmeasured>& unsure);

/// Drops the units that are compiled to PTX on purpose, and those that regblame.toml turns off.
void keep_those_that_matter(std::vector<core::Unmeasured>& units, const core::Config& config);

/// Marks the violations of kernels that the working tree has, and HEAD is known to lack.
void mark_new_since_head(Session& session, const std::string& build, std::vector<core::Violation>& violations);

}  // namespace regblame::replay
