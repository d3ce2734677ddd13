#pragma once
// The two halves of a compile: the plan before it, and the record and the verdict after.

#include "analysis/history/answers.hpp"
#include "daemon/compile/job.hpp"
#include "daemon/compile/measuring.hpp"
#include "daemon/launch_sites.hpp"
#include "daemon/stores.hpp"
#include "daemon/workspace.hpp"

namespace regblame::daemon {

class Recorder {
 public:
  explicit Recorder(const fs::path& database)
      : compile_store_(database), cache_notice_(database.string() + ".cache-order") {}

  protocol::Reply begin(const protocol::BeginCompile& request);
  protocol::Reply end(const protocol::EndCompile& request);

 private:
  protocol::Plan plan(const Job& job);

  std::string skip(const Job& job);
  void note_failure(const Job& job, const system::Outcome& outcome);
  void record_without_metrics(const Job& job, const std::string& reason, bool is_unfinished);
  std::string notice_of_lost_caching(const Job& job) const;
  void add_launches(std::span<Kernel> kernels, const Measurement& m, Workspace& workspace);
  std::vector<analysis::Change> changes_in(std::span<const Record> records, Workspace& workspace);
  std::string store(const MeasuredCompile& measured);
  void judge(protocol::Verdict& verdict, const Job& job, std::span<const Record> records, Workspace& workspace);

  CompileStore compile_store_;
  LaunchSites launch_sites_;
  Workspaces workspaces_;
  JobReader job_reader_;
  fs::path cache_notice_;
};

protocol::Sifted sifted(const protocol::Sift& request);

}  // namespace regblame::daemon
