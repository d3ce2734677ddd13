#pragma once
// A compile as it was understood before it ran. By its end an options file may be gone, or say something else.

#include "model/directories.hpp"
#include "toolchains/command.hpp"

namespace regblame::daemon {

struct PlannedOutput {
  std::string path;
  std::int64_t changed_at = 0;  ///< before the compile; 0 if there was no such file
};

struct CompilePlan {
  std::string family;    ///< the toolchain's name; empty for a compiler that is no toolchain's
  std::string compiler;  ///< absolute; never a cache
  std::string version;
  toolchains::CompileCommand command;
  Strings report_flags;
  Directories directories;
  std::string build;
  std::string skip_reason;   ///< set if device code is compiled, but cannot be measured
  std::string scan_outputs;  ///< set by scan: the directory under which each output lies, at its whole usual path
  std::vector<PlannedOutput> outputs;
};

}  // namespace regblame::daemon
