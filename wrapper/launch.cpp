#include "wrapper/launch.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include "protocol/client.hpp"
#include "protocol/framing.hpp"
#include "protocol/project.hpp"
#include "system/foreground.hpp"
#include "wrapper/sieve.hpp"

namespace regblame::wrapper {
namespace {

void warn_unmeasured(const std::exception& error) {
  system::write_all(STDERR_FILENO,
                    std::string("regblame: warning: this compile is not measured: ") + error.what() + "\n");
}

/// A directory that nobody else can take first. Most compiles need none, and making and removing one is a tenth of what
/// we add to a cache hit, so at first it is only a name. That is empty if there is no place for it.
class ScratchDirectory {
 public:
  ScratchDirectory() {
    for (const std::string& parent : {system::variable("TMPDIR"), std::string("/tmp")}) {
      std::uint64_t secret = 0;
      if (parent.starts_with('/') && ::access((parent + "/").c_str(), W_OK | X_OK) == 0 &&
          ::getentropy(&secret, sizeof secret) == 0) {
        name_ = parent + "/regblame-" + std::to_string(secret);
        return;
      }
    }
  }
  ScratchDirectory(const ScratchDirectory&) = delete;
  ScratchDirectory& operator=(const ScratchDirectory&) = delete;
  ~ScratchDirectory() {
    std::error_code ignored;
    if (is_made_ && ::rmdir(name_.c_str()) != 0) fs::remove_all(name_, ignored);
  }
  const std::string& name() const { return name_; }

  /// Returns whether it is there.
  bool make() {
    is_made_ = is_made_ || ::mkdir(name_.c_str(), S_IRWXU) == 0;
    return is_made_;
  }

  bool is_named_in(const std::vector<std::string>& command) const {
    const auto names_it = [&](const std::string& word) { return word.find(name_) != std::string::npos; };
    return !name_.empty() && std::ranges::any_of(command, names_it);
  }

 private:
  std::string name_;
  bool is_made_ = false;
};

/// Asks until the daemon wants no more probes.
template <class Expected, class Request>
Expected ask(protocol::Client& client, Request request, ScratchDirectory& scratch) {
  constexpr int most_rounds = 16;
  for (int round = 0; round < most_rounds; ++round) {
    protocol::Reply reply = client.ask(request);
    if (auto* expected = std::get_if<Expected>(&reply)) return std::move(*expected);
    scratch.make();  // a probe that cannot write says so
    system::Environment probing = request.compile.environment;
    probing["REGBLAME_DISABLE"] = "1";  // a wrapper may call us again
    for (const auto& command : std::get<protocol::ProbesWanted>(reply).commands) {
      request.probes.push_back({command, system::run({.arguments = command, .environment = probing})});
    }
  }
  throw std::runtime_error("the daemon keeps asking for probes");
}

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
  const fs::path directory = fs::current_path();
  const protocol::Project project = protocol::project_of_compile(directory, command);
  protocol::Client client(project.database);
  ScratchDirectory scratch;
  protocol::Compile compile{.root = project.root,
                            .directory = directory,
                            .arguments = command,
                            .environment = system::current_environment(),
                            .scratch = scratch.name(),
                            .is_run_by_cache = is_run_by_cache()};
  auto plan = ask<protocol::Plan>(client, protocol::BeginCompile{compile}, scratch);
  if (scratch.is_named_in(plan.arguments) && !scratch.make()) {
    compile.scratch.clear();
    plan = ask<protocol::Plan>(client, protocol::BeginCompile{compile}, scratch);
  }
  system::write_all(STDERR_FILENO, plan.warning);
  if (!plan.watch) return std::nullopt;

  ::setenv("REGBLAME_DISABLE", "1", 1);  // the compiler may be a script that calls us again
  protocol::EndCompile end{.compile = std::move(compile), .job = plan.job, .started_at = system::now()};
  Sieve out(STDOUT_FILENO, plan, client);
  Sieve err(STDERR_FILENO, plan, client);
  const auto heard = [&](int stream, std::string_view bytes) { (stream == STDOUT_FILENO ? out : err).take(bytes); };
  const auto paused = [&] {
    out.settle();
    err.settle();
  };
  end.outcome = system::run_in_foreground(visible_to_preload(plan.arguments), {heard, paused});
  end.outcome.out = out.rest();
  end.outcome.err = err.rest();
  end.sifted_out = out.report();
  end.sifted_err = err.report();
  try {
    return deliver(ask<protocol::Verdict>(client, end, scratch), end.outcome);
  } catch (const std::exception& error) {
    deliver({.out = end.outcome.out, .err = end.outcome.err}, end.outcome);
    warn_unmeasured(error);
    return end.outcome;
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
