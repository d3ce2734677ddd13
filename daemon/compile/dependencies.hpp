#pragma once
// Which files a compile read.

#include "daemon/compile/job.hpp"

namespace regblame::daemon {

using Dependencies = toolchains::SourceInputs;

/// The flags that make the compile itself list its headers, where it can and does not already.
Strings depfile_flags(const Job& job);

/// For each source of the job. Where that takes a run with -M, the answer is void until the launcher has made it.
std::vector<Dependencies> dependencies_of(const Job& job, const toolchains::Search& search, Probes& probes);

/// A command that takes one source of a job by itself, as `step` says, and writes only to the request's scratch
/// directory.
Strings side_command(const Job& job, const std::string& source, toolchains::Step step);

}  // namespace regblame::daemon
