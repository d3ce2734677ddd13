#pragma once
// Gets the manifests of what is checked and of its base, and judges them. It is what check and accept decide on.

#include "engines/session.hpp"
#include "output/commands/verdicts.hpp"

namespace regblame::engines {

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

output::CheckResult check(Session& session, const CheckRequest& request, const analysis::Budget& budget);

/// Those of a commit's own regblame.lock; none if it cannot be read.
std::vector<analysis::Allowance> allowances_in(const Session& session, const std::string& commit);

/// Whether a kernel's unit is among those, with metrics that are no grounds for a verdict.
const Unknown* doubt_about(const Kernel& kernel, const std::vector<Unknown>& unsure);

/// Drops the units that are compiled to PTX on purpose, and those that regblame.toml turns off.
void keep_those_that_matter(std::vector<Unknown>& units, const analysis::Config& config);

/// Marks the violations of kernels that the working tree has, and HEAD is known to lack.
void mark_new_since_head(Session& session, const std::string& build, std::vector<analysis::Violation>& violations);

}  // namespace regblame::engines
