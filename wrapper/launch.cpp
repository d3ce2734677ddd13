#include "wrapper/launch.hpp"

#include <unistd.h>

#include <algorithm>
#include "protocol/client.hpp"
#include "protocol/framing.hpp"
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
  constexpr int most_rounds = 16;
  for (int round = 0; round < most_rounds; ++round) {
    protocol::Reply reply = client.ask(compile);
    if (auto* expected = std::get_if<Expected>(&reply)) return std::move(*expected);
    system::Environment probing = compile.environment;
    probing["REGBLAME_DISABLE"] = "1";  // a wrapper may call us again
    for (const auto& command : std::get<protocol::ProbesWanted>(reply).commands) {
      compile.probes.push_back({command, system::run({.arguments = command, .environment = probing})});
    }
  }
  throw std::runtime_error("the daemon keeps asking for probes");
}

/// A folder that nobody else can take first. Its name is empty if there is no room for one.
class ScratchFolder {
 public:
  ScratchFolder() {
    for (const std::string& parent : {system::variable("TMPDIR"), std::string("/tmp")}) {
      std::string name = parent + "/regblame-XXXXXX";
      if (parent.starts_with('/') && ::mkdtemp(name.data()) != nullptr) {
        name_ = name;
        return;
      }
    }
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    if (::rmdir(name_.c_str()) != 0) fs::remove_all(name_, ignored);
  }
  const std::string& name() const { return name_; }

 private:
  std::string name_;
};

/// ccache turns itself off for whatever it runs. Where the user did that, our parent has the variable too.
bool is_run_by_cache() {
  if (system::variable("CCACHE_DISABLE").empty()) return false;
  try {
    const std::string inherited = system::read_file("/proc/" + std::to_string(::getppid()) + "/environ");
    return inherited.find("CCACHE_DISABLE=") == std::string::npos;
  } catch (const std::runtime_error&) {
    return false;
  }
}

/// Bear and its like watch through a preloaded library, which a static program such as this one does not load. They
/// see the compiler if a program that does load it starts it.
std::vector<std::string> visible_to_preload(std::vector<std::string> command) {
  constexpr const char* relay = "/usr/bin/env";
  const bool can_relay = !system::variable("LD_PRELOAD").empty() && command.at(0).find('=') == std::string::npos;
  if (can_relay && system::is_present(relay)) command.insert(command.begin(), relay);
  return command;
}

/// Output that would not fit in a message is cut down to the lines that may be the report's. Returns the others.
std::string take_flood(std::string& output, const std::vector<std::string>& report_words) {
  if (output.size() < protocol::largest_message / 8) return {};
  std::string report;
  std::string others;
  for (std::string_view rest = output; !rest.empty();) {
    const std::string_view line = rest.substr(0, std::min(rest.find('\n'), rest.size() - 1) + 1);
    const auto has = [&](std::string_view word) { return line.find(word) != std::string_view::npos; };
    if (std::ranges::any_of(report_words, has)) {
      report += line;
    } else {
      others += line;
    }
    rest.remove_prefix(line.size());
  }
  output = std::move(report);
  return others;
}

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
  const ScratchFolder scratch;
  protocol::Compile compile{.root = project.root,
                            .folder = folder,
                            .arguments = command,
                            .environment = system::current_environment(),
                            .scratch = scratch.name(),
                            .is_run_by_cache = is_run_by_cache()};
  auto plan = ask<protocol::Plan>(client, compile);
  system::write_all(STDERR_FILENO, plan.warning);
  if (!plan.watch) return std::nullopt;

  ::setenv("REGBLAME_DISABLE", "1", 1);  // the compiler may be a script that calls us again
  compile.started_at = system::now();
  compile.job = std::move(plan.job);
  compile.outcome = system::run_in_foreground(visible_to_preload(plan.arguments));
  const std::string flood_out = take_flood(compile.outcome->out, plan.report_words);
  const std::string flood_err = take_flood(compile.outcome->err, plan.report_words);
  try {
    auto verdict = ask<protocol::Verdict>(client, compile);
    verdict.out.insert(0, flood_out);
    verdict.err.insert(0, flood_err);
    return deliver(verdict, *compile.outcome);
  } catch (const std::exception& error) {
    deliver({.out = flood_out + compile.outcome->out, .err = flood_err + compile.outcome->err}, *compile.outcome);
    warn_unmeasured(error);
    return compile.outcome;
  }
}

}  // namespace

int launch(const std::vector<std::string>& command) {
  system::prepare_to_supervise();
  std::optional<system::Outcome> outcome;
  try {
    if (!system::is_on(system::variable("REGBLAME_DISABLE"))) outcome = watch(command);
  } catch (const std::exception& error) {
    warn_unmeasured(error);
  }
  if (!outcome) system::become(visible_to_preload(command));
  if (outcome->signal != 0) system::die_of(outcome->signal);
  return outcome->status;
}

}  // namespace regblame::wrapper
