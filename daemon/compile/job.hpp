#pragma once
// A forwarded command, understood: which compiler, what it is asked for, and in which build.

#include <mutex>

#include "daemon/compile/plan.hpp"
#include "model/measurement.hpp"
#include "protocol/messages.hpp"
#include "toolchains/registry.hpp"

namespace regblame::daemon {

/// The daemon runs nothing that a client sent. It asks the launcher to, which then sends its request again.
class Probes {
 public:
  explicit Probes(const std::vector<protocol::Probe>& done) : done_(done) {}

  /// Null if the launcher has not run it yet; then it is wanted.
  const system::Outcome* outcome_of(const Strings& command);
  const std::vector<Strings>& wanted() const { return wanted_; }

 private:
  const std::vector<protocol::Probe>& done_;
  std::vector<Strings> wanted_;
};

struct Job : CompilePlan {
  const protocol::Compile* request = nullptr;
  std::int64_t started_at = 0;  ///< 0 until the compiler has run

  const toolchains::Toolchain& toolchain() const { return toolchains::toolchain_named(family); }

  std::string usual_path(const std::string& output) const {
    return scan_outputs.empty() ? output : output.substr(std::min(scan_outputs.size(), output.size()));
  }
};

/// Remembers what compilers said of themselves.
class JobReader {
 public:
  /// Nothing for a command that is none of our business. The answer is void if a probe is wanted after it.
  std::optional<Job> understand(const protocol::Compile& request, Probes& probes);

 private:
  /// The outcome of a probe that depends on the compiler alone, and is run once.
  system::Outcome remembered(const protocol::Compile& request, Probes& probes, const Strings& command);
  toolchains::Machine machine_for(const protocol::Compile& request, Probes& probes);

  std::mutex mutex_;
  std::map<std::string, system::Outcome> known_;
};

/// An output as measurements name it.
std::string output_name(const std::string& output, const Directories& directories);

/// How to compile one source of a job again.
Invocation invocation_of(const Job& job, const std::string& source);

}  // namespace regblame::daemon
