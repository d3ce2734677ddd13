#pragma once
// Adds to kernels what their sources and the recorded runs say of their launches.

#include "analysis/launch/run_matching.hpp"
#include "daemon/query/history.hpp"

namespace regblame::daemon {

class Launches {
 public:
  explicit Launches(History& history);

  /// `commit` is a revision that has the kernel's measurement; empty for the working tree.
  void add_to(Kernel& kernel, const std::string& commit);
  void add_to(Kernels& kernels, const std::string& commit);
  void add_to(analysis::Comparison& comparison, const analysis::Range& range);
  void add_to(analysis::Blame& blame, const std::string& tip);

  /// With each run that is not tied to any measurement yet tied to those of the working tree.
  Strings with_runs_tied(Strings annotations);

 private:
  const Measurement* measurement(const Digest& identity);
  Kernels kernels_of(const Measurement& m) const;

  History& history_;
  analysis::RunMatcher matcher_;

  std::map<std::pair<Digest, std::string>, std::shared_ptr<const LaunchSites::Findings>> in_source_;
  std::map<Digest, std::map<std::string, InRun>> in_run_;
};

}  // namespace regblame::daemon
