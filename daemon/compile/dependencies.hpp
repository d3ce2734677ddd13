#pragma once
// Which files a compile read.

#include "daemon/compile/job.hpp"

namespace regblame::daemon {

struct Dependencies {
  std::string source;   ///< the user's file, where the compiler was given a preprocessed copy
  core::Strings files;  ///< absolute; empty if they could not be learnt
};

/// The flags that make the compile itself list its headers, where it can and does not already.
core::Strings depfile_flags(const Job& job);

/// For each source of the job. Throws ProbesNeeded where that takes a run with -M.
std::vector<Dependencies> dependencies_of(const Job& job);

/// A command that compiles one source of a job by itself, as far as `ending` says.
core::Strings side_command(const Job& job, const std::string& source, const core::Strings& ending);

}  // namespace regblame::daemon
