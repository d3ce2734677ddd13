#include "engines/doctor/compiler_check.hpp"

#include <algorithm>

#include "analysis/names/name.hpp"
#include "engines/builds/launcher.hpp"
#include "engines/session.hpp"
#include "replay/evaluator.hpp"
#include "system/interrupt.hpp"
#include "toolchains/recognition.hpp"

namespace regblame::engines {
namespace {

/// What went wrong; nothing if all is well.
using Fault = std::optional<std::string>;

std::string metrics_text(const Kernels& kernels) {
  std::multiset<std::string> lines;
  for (const Kernel& kernel : kernels)
    lines.insert(analysis::parse_name(kernel.symbol).signature + " " + kernel.arch + " " + metrics_key(kernel));
  return lines.empty() ? "no kernels" : join({lines.begin(), lines.end()}, "; ");
}

Fault difference(const Kernels& expected, const Kernels& found) {
  if (metrics_text(expected) == metrics_text(found)) return std::nullopt;
  return "expected " + metrics_text(expected) + "\nfound " + metrics_text(found);
}

std::string output_of(const system::Outcome& outcome) {
  return "exit status " + std::to_string(outcome.status) + "\n" + (outcome.err + outcome.out).substr(0, 1500);
}

class SampleProject {
 public:
  SampleProject(const toolchains::Toolchain& toolchain, std::string compiler, toolchains::Sample sample)
      : toolchain_(toolchain),
        compiler_(std::move(compiler)),
        sample_(std::move(sample)),
        root_(system::real_path(directory_.path()) / "sample"),
        session_({.build = "sample"}, {.root = root_, .database = directory_.path() / "history.db"}) {
    for (const auto& [name, text] : sample_.files) system::write_file(root_ / name, text);
    session_.skip_refresh();
  }
  SampleProject(const SampleProject&) = delete;
  SampleProject& operator=(const SampleProject&) = delete;
  ~SampleProject() {
    try {
      protocol::stop_daemon(session_.project().database);
    } catch (const std::exception&) {
      return;  // it ends by itself once it is idle
    }
  }

  Fault compiles_bare() {
    bare_ = build({compiler_}, {});
    return bare_.status == 0 ? Fault() : output_of(bare_);
  }

  Fault reports() {
    Strings arguments = sample_.flags;
    toolchains::append(arguments, {"-c", sample_.sources.back()});
    const toolchains::CompileCommand command = toolchain_.parse(arguments, toolchains::plain_context());
    const Strings flags = toolchain_.report_flags(command, compiler_, toolchains::local_machine(root_));
    if (flags.empty() && !toolchain_.traits().has_metrics_in_output) return "it refuses the flag that asks for one";
    const system::Outcome outcome = build({compiler_}, flags);
    reported_ =
        toolchain_.read_report(outcome.err + outcome.out, root_ / (sample_.sources.back() + ".o"), command).compiled;
    if (reported_.empty()) return "with " + join(flags, " ") + ": " + output_of(outcome);
    return std::nullopt;
  }

  Fault is_invisible() {
    const system::Outcome outcome = build(launched(), {});
    const bool is_same = outcome.status == bare_.status && outcome.out == bare_.out && outcome.err == bare_.err;
    return is_same ? Fault() : output_of(outcome);
  }

  Fault records() { return difference(reported_, shown()); }

  Fault names() {
    for (const Kernel& kernel : reported_) {
      if (analysis::parse_name(kernel.symbol).leaf != sample_.kernel)
        return "a kernel of '" + sample_.kernel + "' is " + kernel.symbol;
    }
    return std::nullopt;
  }

  Fault follows_inputs() {
    const std::string& input = sample_.files.front().first;
    const std::vector<ReplayableUnit> found = units();
    if (found.empty()) return "the compile was not recorded";
    const Measurement& m = found.front().measurement;
    if (analysis::is_input_of(m, input)) return std::nullopt;
    return input + " is not among " + join(m.inputs.items(), ", ");
  }

  Fault replays() {
    const std::vector<ReplayableUnit> found = units();
    if (found.empty()) return "the compile was not recorded";
    replay::Version version;
    for (const auto& [name, text] : sample_.files) version.overlay[name] = text;
    replay::CompilePool pool(root_);
    const Trial trial = replay::Evaluator(pool, found.front()).evaluate(version).trial;
    if (!trial.errors.empty()) return trial.errors.substr(0, 1500);
    return difference(found.front().kernels, trial.kernels);
  }

  Fault links() {
    system::Outcome outcome = build(launched(), sample_.link_flags);
    Strings link = launched();
    toolchains::append(link, sample_.flags);
    toolchains::append(link, sample_.link_flags);
    for (const std::string& source : sample_.sources) link.push_back(source + ".o");
    toolchains::append(link, {"-o", "linked"});
    if (outcome.status == 0) outcome = run(link);
    if (outcome.status != 0) return output_of(outcome);
    const std::vector<ReplayableUnit> found = units();
    if (found.empty() || !found.front().recipe.link_flags)
      return "the link printed no resource usage that regblame could read";
    return replays();
  }

  Fault holds_budget() {
    environment_["REGBLAME_MAX_REGISTERS"] = "1";
    const system::Outcome outcome = build(launched(), {});
    return outcome.status == 1 && !system::is_present(root_ / (sample_.sources.back() + ".o")) ? Fault()
                                                                                               : output_of(outcome);
  }

 private:
  system::Environment own_environment() const {
    system::Environment environment = system::current_environment();
    std::erase_if(environment, [](const auto& entry) { return entry.first.starts_with("REGBLAME_"); });
    environment.insert(
        {{"REGBLAME_ROOT", root_}, {"REGBLAME_DB", session_.project().database}, {"REGBLAME_BUILD", "sample"}});
    return environment;
  }

  Strings launched() const { return {launcher_program(), compiler_}; }

  system::Outcome run(const Strings& command) const {
    return system::run({.arguments = command, .directory = root_, .environment = environment_});
  }

  /// The outcome of the last source, or of the first that fails.
  system::Outcome build(const Strings& program, const Strings& more) const {
    system::Outcome outcome;
    for (const std::string& source : sample_.sources) {
      Strings command = program;
      toolchains::append(command, sample_.flags);
      toolchains::append(command, more);
      toolchains::append(command, {"-c", source, "-o", source + ".o"});
      outcome = run(command);
      if (outcome.status != 0) break;
    }
    return outcome;
  }

  protocol::Scope scope() const { return {.root = root_}; }
  Kernels shown() { return session_.ask(protocol::Show{scope()}).kernels; }

  std::vector<ReplayableUnit> units() {
    std::vector<ReplayableUnit> found = session_.ask(protocol::Replayable{scope()});
    std::erase_if(found, [&](const ReplayableUnit& unit) { return unit.measurement.source != sample_.sources.back(); });
    return found;
  }

  const toolchains::Toolchain& toolchain_;
  std::string compiler_;
  toolchains::Sample sample_;
  system::ScratchDirectory directory_;
  fs::path root_;
  Session session_;
  system::Environment environment_ = own_environment();
  system::Outcome bare_;
  Kernels reported_;
};

struct Experiment {
  const char* code;
  const char* text;
  Fault (SampleProject::*run)();
  bool is_needed_by_the_rest = false;
};

constexpr Experiment experiments[] = {
    {"compiles", "it compiles a small GPU program", &SampleProject::compiles_bare, true},
    {"reports", "it gives each kernel's resource usage when it is asked to", &SampleProject::reports, true},
    {"invisible", "its output and exit status are the same through the launcher", &SampleProject::is_invisible},
    {"recorded", "what is recorded is what it gives", &SampleProject::records},
    {"names", "its kernels' symbols are of a known form", &SampleProject::names},
    {"inputs", "a header or module that a source uses is known as its input", &SampleProject::follows_inputs},
    {"replay", "a recompile in a scratch checkout gives the same resource usage", &SampleProject::replays},
    {"link", "its device link gives the final counts, and can be run again", &SampleProject::links},
    {"budget", "a compile over the budget fails, and leaves no object", &SampleProject::holds_budget},
};

}  // namespace

CompilerCheck check_compiler(const std::string& program) {
  const toolchains::Machine machine = toolchains::local_machine(fs::current_path());
  const std::optional<std::string> path = machine.find_program(program);
  if (!path) throw std::runtime_error("there is no program '" + program + "'; give its path");
  const toolchains::Toolchain* const toolchain = toolchains::toolchain_behind(*path, machine);
  if (toolchain == nullptr) {
    const system::Outcome version = machine.ask_once({*path, "--version"});
    const std::string said(trim(version.out + version.err));
    throw std::runtime_error(
        program + " is not a compiler that regblame knows; its --version says: " + said.substr(0, said.find('\n')));
  }
  CompilerCheck result{.program = *path, .version = version_of(*toolchain, *path, machine), .assumptions = {}};
  SampleProject project(*toolchain, *path, toolchain->sample_for(result.version));
  for (const Experiment& experiment : experiments) {
    Fault fault;
    try {
      fault = (project.*experiment.run)();
    } catch (const std::runtime_error& error) {
      fault = error.what();
    }
    result.assumptions.push_back(
        {.code = experiment.code, .text = experiment.text, .holds = !fault, .detail = fault.value_or("")});
    if (fault && experiment.is_needed_by_the_rest) break;
  }
  return result;
}

}  // namespace regblame::engines
