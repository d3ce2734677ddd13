#include "daemon/compile/verdict.hpp"

#include <algorithm>
#include "analysis/identity/pairing.hpp"
#include "output/format/wrapping.hpp"
#include "output/text/diagnostics.hpp"

namespace regblame::daemon {
namespace {

analysis::Config config_for(const Job& job, const analysis::Budget& files) {
  const system::Environment& environment = job.request->environment;
  return analysis::with_variables(files.config, system::variable(environment, "REGBLAME_MAX_REGISTERS"),
                                  system::variable(environment, "REGBLAME_BUDGET"));
}

output::Whereabouts reader_of(const Job& job) {
  return {.root = job.directories.root,
          .directory = job.request->directory,
          .width = output::width_from(system::variable(job.request->environment, "COLUMNS"))};
}

/// A file that was there before, and is as it was, is not this compile's. One that is a moment old may be either.
bool was_written(const PlannedOutput& output, const Job& job) {
  constexpr std::int64_t tick = 2'000'000'000;
  const auto stamp = system::stamp_of(output.path.c_str());
  const bool is_named = output.path == job.command.output;
  return stamp && (stamp->changed_at != output.changed_at || (is_named && job.started_at - output.changed_at < tick));
}

}  // namespace

std::string said_under_budget(const Job& job, const Strings& sources, const std::string& text, Workspace& workspace) {
  analysis::Config config;
  try {
    config = config_for(job, *workspace.budget());
  } catch (const analysis::FileError&) {
    config.rules.emplace_back();
  }
  const auto is_off = [&](const std::string& source) { return analysis::is_turned_off(source, config); };
  const bool are_all_off = !sources.empty() && std::ranges::all_of(sources, is_off);
  if (config.rules.empty() || config.level == analysis::Level::off || are_all_off) return {};
  const std::string where = sources.empty() ? "regblame" : sources.front();
  return output::fitted_lines({where + ": " + text}, reader_of(job).width);
}

std::string unmeasured_warning(const Job& job, const Strings& sources, const std::string& reason,
                               Workspace& workspace) {
  return said_under_budget(job, sources, "warning: not measured, so not held to the budget: " + reason, workspace);
}

void add_judgement(protocol::Verdict& verdict, const Job& job, Kernels& kernels,
                   const std::function<void(Kernels&)>& add_launches, Workspace& workspace) {
  const system::Environment& environment = job.request->environment;
  const std::string level = system::variable(environment, "REGBLAME_BUDGET");
  std::optional<analysis::Level> overriding;
  try {
    overriding = analysis::parse_level_variable(level);
    if (overriding == analysis::Level::off) return;
    const auto files = workspace.budget();
    const analysis::Budget budget{config_for(job, *files), files->allowances, files->read_source};
    const analysis::Judgement judgement = analysis::judge(kernels, budget, {}, add_launches);
    verdict.err += output::diagnostics_for(judgement.violations, reader_of(job));
    verdict.fail = judgement.fails();
  } catch (const analysis::FileError& error) {
    verdict.fail = overriding != analysis::Level::warn;
    verdict.err += output::fitted_lines(
        {output::diagnostic_for(error, verdict.fail ? analysis::Level::error : analysis::Level::warn)},
        reader_of(job).width);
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
  } catch (const analysis::FileError&) {
    return false;
  }
}

std::vector<analysis::Change> changes_between(const Kernels& before, const Kernels& after) {
  std::vector<analysis::Change> changes;
  for (const analysis::KernelPair& pair : analysis::pair_kernels(before, after)) {
    const auto differs = [&](Metric metric) {
      return value_of(before[pair.before], metric) != value_of(after[pair.after], metric);
    };
    if (std::ranges::any_of(main_metrics(), differs))
      changes.push_back({.status = analysis::ChangeStatus::changed,
                         .before = before[pair.before],
                         .after = after[pair.after],
                         .match = pair.match,
                         .cause = {}});
  }
  return changes;
}

std::string notes_on_changes(const Job& job, const std::vector<analysis::Change>& changes, Workspace& workspace) {
  if (changes.empty()) return {};
  analysis::Config config;
  try {
    config = workspace.budget()->config;
  } catch (const analysis::FileError&) {
    return {};  // add_judgement() says what is wrong
  }
  const auto block_size = [&](const Kernel& kernel, const Kernel* before) {
    return analysis::worst_of(analysis::block_sizes_for(kernel, config, {}), kernel, before);
  };
  return output::notes_for(changes, reader_of(job), block_size);
}

}  // namespace regblame::daemon
