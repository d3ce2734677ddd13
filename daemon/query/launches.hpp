#pragma once
// Adds to kernels what their sources and the recorded runs say of their launches.

#include "core/launch/run_matching.hpp"
#include "daemon/query/history.hpp"

namespace regblame::daemon {

class Launches {
 public:
  explicit Launches(History& history);

  /// `commit` is a state that has the kernel's measurement; empty for the working tree.
  void add_to(core::Kernel& kernel, const std::string& commit);
  void add_to(core::Kernels& kernels, const std::string& commit);
  void add_to(core::Comparison& comparison, const core::Range& range);
  void add_to(core::Blame& blame, const std::string& tip);

  /// With each run that is not tied to any measurement yet tied to those of the working tree.
  core::Strings with_runs_tied(core::Strings annotations);

 private:
  const core::Measurement* measurement(const core::Digest& identity);
  core::Kernels kernels_of(const core::Measurement& m) const;

  History& history_;
  core::RunMatcher matcher_;

  std::map<std::pair<core::Digest, std::string>, std::shared_ptr<const LaunchSites::Findings>> in_source_;
  std::map<core::Digest, std::map<std::string, core::InRun>> in_run_;
};

}  // namespace regblame::daemon
