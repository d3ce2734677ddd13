#pragma once
// A forwarded command, understood: which compiler, what it is asked for, and in which build.

#include <mutex>

#include "daemon/compile/plan.hpp"
#include "model/measurement.hpp"
#include "protocol/messages.hpp"
#include "toolchains/registry.hpp"

namespace regblame::daemon {

/// Thrown to have the launcher run commands and ask again. The daemon runs nothing that a client sent.
struct ProbesNeeded {
  std::vector<Strings> commands;
};

/// The outcomes of these commands, in order. Throws ProbesNeeded until the request holds them all.
std::vector<const system::Outcome*> probe(const protocol::Compile& request, const std::vector<Strings>& commands);

struct Job : CompilePlan {
  const protocol::Compile* request = nullptr;

  const toolchains::Toolchain& toolchain() const { return toolchains::toolchain_named(family); }

  std::string usual_path(const std::string& output) const {
    return scan_outputs.empty() ? output : output.substr(std::min(scan_outputs.size(), output.size()));
  }
};

/// Remembers what compilers said of themselves.
class JobReader {
 public:
  /// Nothing for a command that is none of our business. Throws ProbesNeeded.
  std::optional<Job> understand(const protocol::Compile& request);

 private:
  /// The outcome of a probe that depends on the compiler alone, and is run once.
  system::Outcome remembered(const protocol::Compile& request, const Strings& command);
  toolchains::Machine machine_for(const protocol::Compile& request);

  std::mutex mutex_;
  std::map<std::string, system::Outcome> known_;
};

/// An output as measurements name it.
std::string output_name(const std::string& output, const Directories& directories);

/// How to compile one source of a job again.
Invocation invocation_of(const Job& job, const std::string& source);

}  // namespace regblame::daemon
