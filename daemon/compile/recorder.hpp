#pragma once
// The two halves of a compile: the plan before it, and the record and the verdict after.

#include "daemon/archive.hpp"
#include "daemon/compile/job.hpp"
#include "daemon/workspace.hpp"

namespace regblame::daemon {

class Recorder {
 public:
  Recorder(Archive& archive, Workspaces& workspaces) : archive_(archive), workspaces_(workspaces) {}

  protocol::Reply answer(const protocol::Compile& request);

 private:
  protocol::Plan plan(const Job& job);
  protocol::Verdict finish(const Job& job, const system::Outcome& outcome);
  std::string store(const Job& job, const core::Report& report, Workspace& workspace, core::Kernels& kernels);

  Archive& archive_;
  Workspaces& workspaces_;
  Toolchains toolchains_;
};

}  // namespace regblame::daemon
