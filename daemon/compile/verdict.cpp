#include "daemon/compile/verdict.hpp"

#include <algorithm>
#include "core/identity/pairing.hpp"
#include "output/diagnostics.hpp"

namespace regblame::daemon {
namespace {

core::Config config_for(const Job& job, const core::Budget& files) {
  const system::Environment& environment = job.request->environment;
  return core::with_variables(files.config, system::variable(environment, "REGBLAME_MAX_REGISTERS"),
                              system::variable(environment, "REGBLAME_BUDGET"));
}

/// A file that was there before, and is as it was, is not this compile's. One that is a moment old may be either.
bool was_written(const PlannedOutput& output, const Job& job) {
  constexpr std::int64_t tick = 2'000'000'000;
  const auto stamp = system::stamp_of(output.path.c_str());
  const bool is_named = output.path == job.command.output;
  return stamp &&
         (stamp->changed_at != output.changed_at || (is_named && job.request->started_at - output.changed_at < tick));
}

}  // namespace

std::string unmeasured_warning(const Job& job, const core::Strings& sources, const std::string& reason,
                               Workspace& workspace) {
  core::Config config;
  try {
    config = config_for(job, *workspace.budget());
  } catch (const core::FileError&) {
    config.rules.emplace_back();
  }
  const auto is_off = [&](const std::string& source) { return core::is_turned_off(source, config); };
  const bool are_all_off = !sources.empty() && std::ranges::all_of(sources, is_off);
  if (config.rules.empty() || config.level == core::Level::off || are_all_off) return {};
  const std::string where = sources.empty() ? "regblame" : sources.front();
  return core::printable(where + ": warning: not measured, so not held to the budget: " + reason) + "\n";
}

bool needs_launches(const Job& job, const core::Kernels& kernels, Workspace& workspace) {
  try {
    const auto files = workspace.budget();
    const core::Budget budget{config_for(job, *files), files->allowances, files->read_source};
    if (budget.config.level == core::Level::off) return false;
    return core::has_occupancy_rule(budget.config) || !core::judge(kernels, budget).violations.empty();
  } catch (const core::FileError&) {
    return false;  // add_judgement() says what is wrong
  }
}

void add_judgement(protocol::Verdict& verdict, const Job& job, const core::Kernels& kernels, Workspace& workspace) {
  const system::Environment& environment = job.request->environment;
  const std::string level = system::variable(environment, "REGBLAME_BUDGET");
  std::optional<core::Level> overriding;
  try {
    overriding = core::parse_level_variable(level);
    if (overriding == core::Level::off) return;
    const auto files = workspace.budget();
    const core::Budget budget{config_for(job, *files), files->allowances, files->read_source};
    const core::Judgement judgement = core::judge(kernels, budget);
    verdict.err += output::diagnostics_for(judgement.violations, {job.folders.root, job.request->folder});
    verdict.fail = judgement.fails();
  } catch (const core::FileError& error) {
    verdict.fail = overriding != core::Level::warn;
    verdict.err += output::diagnostic_for(error, verdict.fail ? core::Level::error : core::Level::warn) + "\n";
  }
  if (!verdict.fail) return;
  for (const PlannedOutput& output : job.outputs) {
    if (was_written(output, job)) verdict.remove.push_back(output.path);
  }
}

bool wants_notes(const Job& job, Workspace& workspace) {
  const std::string variable = system::variable(job.request->environment, "REGBLAME_NOTIFY");
  if (!job.scan_outputs.empty()) return false;
  try {
    return variable.empty() ? workspace.budget()->config.notify : system::is_on(variable);
  } catch (const core::FileError&) {
    return false;
  }
}

std::vector<core::Change> changes_between(const core::Kernels& before, const core::Kernels& after) {
  std::vector<core::Change> changes;
  for (const core::KernelPair& pair : core::pair_kernels(before, after)) {
    const auto differs = [&](core::Metric metric) {
      return value_of(before[pair.before], metric) != value_of(after[pair.after], metric);
    };
    if (std::ranges::any_of(core::metrics(), differs))
      changes.push_back({.status = core::ChangeStatus::changed,
                         .before = before[pair.before],
                         .after = after[pair.after],
                         .match = pair.match,
                         .cause = {}});
  }
  return changes;
}

std::string notes_on_changes(const Job& job, const std::vector<core::Change>& changes, Workspace& workspace) {
  core::Config config;
  try {
    config = workspace.budget()->config;
  } catch (const core::FileError&) {
    return {};  // add_judgement() says what is wrong
  }
  const auto block_size = [&](const core::Kernel& kernel, const core::Kernel* before) {
    return core::worst_of(core::block_sizes_for(kernel, config, {}), kernel, before);
  };
  return output::notes_for(changes, {job.folders.root, job.request->folder}, block_size);
}

}  // namespace regblame::daemon
