#pragma once
// Gets the manifests of what is checked and of its base, and judges them. It is what check and accept decide on.

#include "output/verdicts.hpp"
#include "replay/session.hpp"

namespace regblame::replay {

struct CheckRequest {
  std::string verb;         ///< the command that asks, for the remedy
  std::string commit{};     ///< empty for the working tree
  std::string base{};       ///< as it was typed
  std::string command{};    ///< the user's build
  std::string configure{};  ///< or only its configure step
  std::size_t jobs = 0;
  bool judges_every_budget = false;  ///< with `configure`, also those of the units that did not change
};

inline constexpr const char* command_or_configure = "give --configure or --command, and not both";

output::CheckResult check(Session& session, const CheckRequest& request, const core::Budget& budget);

/// Those of a commit's own regblame.lock; none if it cannot be read.
std::vector<core::Allowance> allowances_in(const Session& session, const std::string& commit);

/// Whether a kernel's unit is among those, with figures that are no grounds for a verdict.
const core::Unmeasured* doubt_about(const core::Kernel& kernel, const std::vector<core::Unmeasured>& unsure);

/// Drops the units that are compiled to PTX on purpose, and those that regblame.toml turns off.
void keep_those_that_matter(std::vector<core::Unmeasured>& units, const core::Config& config);

/// Marks the violations of kernels that the working tree has, and HEAD is known to lack.
void mark_new_since_head(Session& session, const std::string& build, std::vector<core::Violation>& violations);

}  // namespace regblame::replay
