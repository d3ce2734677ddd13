#include "engines/tune/other_compiler.hpp"

#include <algorithm>
#include <mutex>
#include <utility>

#include "analysis/names/name.hpp"
#include "engines/what_if.hpp"
#include "output/format/progress.hpp"
#include "replay/record.hpp"
#include "system/workers.hpp"
#include "toolchains/recognition.hpp"
#include "toolchains/registry.hpp"

namespace regblame::engines {
namespace {

struct Toolkit {
  std::string program;
  std::string version;
  std::string directory;
};

/// Nothing if the program is not of the unit's family.
std::optional<Toolkit> toolkit_for(const ReplayableUnit& unit, const std::string& program,
                                   const toolchains::Machine& machine) {
  const toolchains::Toolchain& family = toolchains::toolchain_named(unit.recipe.compiles.at(0).toolchain);
  const system::Outcome said = machine.ask_once({program, "--version"});
  const std::optional<std::string> version = family.version_in(said.out + said.err);
  if (!version) return std::nullopt;
  return Toolkit{program, *version, family.toolkit_of(program)};
}

/// A flag that leads into the recorded toolkit would mix the headers of two.
ReplayableUnit with_toolkit(ReplayableUnit unit, const Toolkit& toolkit) {
  const std::string former = std::exchange(unit.recipe.directories.toolkit, toolkit.directory);
  const auto move_all = [&](std::vector<Invocation>& compiles) {
    for (Invocation& invocation : compiles) {
      invocation.compiler = toolkit.program;
      if (former == "/usr" || toolkit.directory.empty()) continue;
      for (std::string& flag : invocation.flags) flag = replace_directory(flag, former, toolkit.directory);
    }
  };
  move_all(unit.recipe.compiles);
  move_all(unit.input_compiles);
  unit.measurement.toolchain = toolkit.version;
  return unit;
}

void add_trial(analysis::Snapshot& side, const ReplayableUnit& unit, const Trial& trial, const Kernels& recorded) {
  if (!trial.errors.empty()) {
    side.unmeasured.push_back({unit.measurement.source, "it does not compile: " + replay::first_error(trial.errors)});
    return;
  }
  side.sources.push_back(unit.measurement.source);
  side.measurements.push_back(unit.measurement);
  for (Kernel& kernel : analysis::described(trial.kernels, unit.measurement, unit.variant, false))
    side.kernels.push_back(std::move(kernel));
  analysis::copy_launches(recorded, std::span(side.kernels).last(trial.kernels.size()));
}

void keep_wanted(analysis::Snapshot& side, const analysis::Pattern& pattern, const std::string& arch) {
  std::erase_if(side.kernels, [&](const Kernel& kernel) {
    return !pattern.matches(kernel.symbol) || (!arch.empty() && !arch_matches(arch, kernel.arch));
  });
  pattern.keep_named(side.kernels, &Kernel::symbol);
}

}  // namespace

CompiledBoth compile_with(Session& session, const OtherCompiler& other) {
  const toolchains::Machine machine = toolchains::local_machine(fs::current_path());
  const std::optional<std::string> program = machine.find_program(other.program);
  if (!program) throw std::runtime_error("there is no program '" + other.program + "'; give its path");
  const analysis::Snapshot today = session.ask(protocol::Show{.scope = session.scope(), .with_launches = true});
  Session::require_history(today.build);
  const auto is_measured = [&](const std::string& source) { return std::ranges::count(today.sources, source) > 0; };
  const auto is_unmeasured = [&](const std::string& source) {
    return std::ranges::count(today.unmeasured, source, &Unknown::source) > 0;
  };
  std::vector<ReplayableUnit> units = session.ask(protocol::Replayable{session.scope(other.pattern)});
  std::erase_if(units, [&](const ReplayableUnit& unit) {
    return !is_measured(unit.measurement.source) && !is_unmeasured(unit.measurement.source);
  });
  if (units.empty()) session.fail_unreplayable(other.pattern);

  CompiledBoth result;
  result.before.build = result.after.build = today.build;
  std::set<std::string> left(today.sources.begin(), today.sources.end());
  for (const Unknown& unit : today.unmeasured) left.insert(unit.source);
  for (const ReplayableUnit& unit : units) left.erase(unit.measurement.source);
  for (const std::string& source : other.pattern.empty() ? left : std::set<std::string>{})
    result.after.unmeasured.push_back({source, "no command for it was recorded on this machine"});

  const std::string head = session.head();
  std::mutex mutex;
  replay::CompilePool pool(session.project().root, session.project().trial_cache());
  output::Progress progress;
  std::size_t done = 0;
  system::run_jobs(units.size(), other.jobs, [&](std::size_t number) {
    const ReplayableUnit& unit = units[number];
    const std::string& source = unit.measurement.source;
    const std::optional<Toolkit> toolkit = toolkit_for(unit, *program, machine);
    std::unique_lock lock(mutex);
    if (!toolkit) {
      result.after.unmeasured.push_back(
          {source, "it is built with " + unit.measurement.toolchain + ", which is another kind of compiler",
           UnknownKind::not_needed});
      ++done;
      return;
    }
    lock.unlock();

    const replay::Version version =
        replay::working_version(session.project().root, head, unit.measurement.inputs.items());
    const auto compile = [&](const ReplayableUnit& which, const replay::Variation& variation) {
      return replay::Evaluator(pool, which).evaluate(version, variation).trial;
    };
    const auto is_current = [&](const Kernel& kernel) { return kernel.measurement == unit.measurement.identity; };
    const Trial before =
        std::ranges::any_of(today.kernels, is_current) ? Trial{.kernels = unit.kernels} : compile(unit, {});
    ReplayableUnit changed = with_toolkit(unit, *toolkit);
    const replay::Variation variation = variation_of(other.flags, unit, "");
    const Trial after = compile(changed, variation);
    Strings flags = changed.measurement.flags.items();
    toolchains::append(flags, variation.flags);
    changed.measurement.flags = TextList(std::move(flags));

    lock.lock();
    result.version = toolkit->version;
    add_trial(result.before, unit, before, today.kernels);
    add_trial(result.after, changed, after, today.kernels);
    progress.show(++done, units.size(), source);
  });
  if (result.version.empty())
    throw std::runtime_error(other.program + " is not the same kind of compiler as " +
                             units.front().measurement.toolchain);
  for (analysis::Snapshot* side : {&result.before, &result.after})
    keep_wanted(*side, analysis::Pattern(other.pattern), session.scope().arch);
  return result;
}

}  // namespace regblame::engines
