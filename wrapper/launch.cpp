#include "wrapper/launch.hpp"

#include <unistd.h>

#include "protocol/client.hpp"
#include "protocol/project.hpp"
#include "system/foreground.hpp"

namespace regblame::wrapper {
namespace {

void warn_unmeasured(const std::exception& error) {
  system::write_all(STDERR_FILENO,
                    std::string("regblame: warning: this compile is not measured: ") + error.what() + "\n");
}

/// Asks until the daemon wants no more probes.
template <class Expected>
Expected ask(protocol::Client& client, protocol::Compile& compile) {
  for (int round = 0; round < 8; ++round) {
    protocol::Reply reply = client.ask(compile);
    if (auto* expected = std::get_if<Expected>(&reply)) return std::move(*expected);
    for (const auto& command : std::get<protocol::ProbesWanted>(reply).commands) {
      compile.probes.push_back({command, system::run({command})});
    }
  }
  throw std::runtime_error("the daemon keeps asking for probes");
}

/// A name that nobody else can take first. Empty if there is no place for one.
class ScratchFile {
 public:
  ScratchFile() {
    for (const std::string& folder : {system::variable("TMPDIR"), std::string("/tmp")}) {
      std::string name = folder + "/regblame-XXXXXX";
      if (folder.starts_with('/') && system::Descriptor(::mkstemp(name.data()))) {
        name_ = name;
        return;
      }
    }
  }
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;
  ~ScratchFile() { ::unlink(name_.c_str()); }
  const std::string& name() const { return name_; }

 private:
  std::string name_;
};

system::Outcome deliver(const protocol::Verdict& verdict, system::Outcome outcome) {
  if (verdict.fail) {
    outcome.status = 1;
    // Or the next make would find the output up to date, and pass.
    for (const std::string& output : verdict.remove) {
      std::error_code ignored;
      if (fs::is_regular_file(fs::symlink_status(output, ignored))) fs::remove(output, ignored);
    }
  }
  system::write_all(STDOUT_FILENO, verdict.out);
  system::write_all(STDERR_FILENO, verdict.err);
  return outcome;
}

/// Nothing if the compiler has not run and is to run untouched.
std::optional<system::Outcome> watch(const std::vector<std::string>& command) {
  const fs::path folder = fs::current_path();
  const protocol::Project project = protocol::project_of_compile(folder, command);
  protocol::Client client(project.database);
  const ScratchFile scratch;
  protocol::Compile compile{project.root, folder, command, system::current_environment(), scratch.name(), 0, {}, {}};
  const auto plan = ask<protocol::Plan>(client, compile);
  if (!plan.watch) return std::nullopt;

  ::setenv("REGBLAME_DISABLE", "1", 1);  // the compiler may be a script that calls us again
  compile.started_at = system::now();
  compile.outcome = system::run_in_foreground(plan.arguments, plan.keep_output);
  try {
    return deliver(ask<protocol::Verdict>(client, compile), *compile.outcome);
  } catch (const std::exception& error) {
    deliver({compile.outcome->out, compile.outcome->err, false, {}}, *compile.outcome);
    warn_unmeasured(error);
    return compile.outcome;
  }
}

}  // namespace

int launch(const std::vector<std::string>& command) {
  std::optional<system::Outcome> outcome;
  try {
    if (!system::is_on(system::variable("REGBLAME_DISABLE"))) outcome = watch(command);
  } catch (const std::exception& error) {
    warn_unmeasured(error);
  }
  if (!outcome) system::become(command);
  if (outcome->signal != 0) system::die_of(outcome->signal);
  return outcome->status;
}

}  // namespace regblame::wrapper
