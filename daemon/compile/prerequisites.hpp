#pragma once
// Sources that others need compiled first, as Fortran modules are. Such a compile may make no device code at all, and
// its flags still shape that of its users, so its command is kept.

#include "daemon/compile/job.hpp"
#include "daemon/stores.hpp"

namespace regblame::daemon {

/// Under which the database keeps that command, beside the relocatable objects. `source` is absolute.
Digest prerequisite_key(const std::string& build, const std::string& source);

void note_prerequisites(const Job& job, CompileStore& store);

/// Where the files of that job's compile are looked for.
toolchains::Search search_for(const Job& job, CompileStore& store);

}  // namespace regblame::daemon
