#pragma once
// Runs a program with the library of trace/ loaded into each of its processes that uses the GPU.

#include "analysis/launch/run.hpp"
#include "system/files.hpp"
#include "system/process.hpp"

namespace regblame::engines {

struct TracedRun {
  system::Outcome outcome;  ///< its status and signal
  analysis::Trace trace;
};

/// The library's own file, beside this program.
fs::path trace_library();
/// With these, each process of a program leaves a file in `directory`.
system::Environment tracing_variables(const fs::path& directory);
/// What is in that directory.
analysis::Trace trace_in(const fs::path& directory, std::int64_t began);

/// The program runs whatever goes wrong with the tracing; that is then among the trace's problems. Where
/// tracing cannot even begin, this says why and becomes the program. Its processes leave
/// their files in a directory under `parent`.
TracedRun run_traced(const Strings& command, const fs::path& parent);

}  // namespace regblame::engines
