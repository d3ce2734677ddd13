#pragma once
// The two halves of a compile: the plan before it, and the record and the verdict after.

#include "daemon/compile/job.hpp"
#include "daemon/launch_sites.hpp"
#include "daemon/stores.hpp"
#include "daemon/workspace.hpp"

namespace regblame::daemon {

class Recorder {
 public:
  explicit Recorder(const fs::path& database)
      : compile_store_(database), cache_notice_(database.string() + ".cache-order") {}

  protocol::Reply answer(const protocol::Compile& request);

 private:
  protocol::Plan plan(const Job& job);
  protocol::Verdict finish(const Job& job, const system::Outcome& outcome);
  std::string skip(const Job& job);
  void note_failure(const Job& job, const system::Outcome& outcome);
  void record_without_metrics(const Job& job, const std::string& reason, bool is_unfinished);
  std::string notice_of_lost_caching(const Job& job) const;
  /// Returns the warnings for the user. Leaves in `kernels` what the budget is to judge.
  std::string store(const Job& job, const Report& report, Workspace& workspace, Kernels& kernels);

  void add_launches(Kernels& kernels, const Measurement& m, Workspace& workspace);

  CompileStore compile_store_;
  LaunchSites launch_sites_;
  Workspaces workspaces_;
  JobReader job_reader_;
  fs::path cache_notice_;
};

protocol::Sifted sifted(const protocol::Sift& request);

}  // namespace regblame::daemon
