// accept, and init, which ends with it.

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "cli/build_trees.hpp"
#include "cli/commands/commands.hpp"
#include "cli/format/records.hpp"
#include "cli/format/wording.hpp"

namespace regblame::cli {
namespace {

constexpr const char* first_budget =
    R"(# Budgets for regblame. Every matching rule applies; for one key, the last one wins.
# Kernels listed in regblame.lock may stay over a limit, but not grow: 'regblame accept' updates it.

# No new spills.
[[budget]]
spill_bytes = 0

# More registers matter only when they cost a block per SM, so a floor on blocks raises fewer false alarms than a cap.
# [[budget]]
# kernel = "{}"  # globs; also source = "src/*.cu" and arch = "sm_9*"
# threads = 256  # the block size it is launched with; it must be able to launch
# min_blocks_per_sm = 2  # or min_occupancy = 0.5
# registers = {}  # also stack_bytes and shared_bytes
# level = "warn"  # or "error", the default
)";

core::Snapshot todays_figures(Session& session) {
  consult_ninja(session);
  auto snapshot = session.ask<core::Snapshot>("show", session.question());
  std::erase_if(snapshot.kernels, [](const core::Kernel& kernel) { return kernel.debug; });
  return snapshot;
}

/// Today's offenders at today's figures. The allowances of what this build does not show stay as they are.
std::vector<core::Allowance> allowances_for(const core::Snapshot& snapshot, core::Budget budget, const fs::path& root) {
  std::vector<core::Allowance> allowances = std::exchange(budget.allowances, {});
  std::set<std::string> sources(snapshot.sources.begin(), snapshot.sources.end());
  std::set<std::string> architectures;
  for (const core::Unmeasured& unit : snapshot.unmeasured) sources.erase(unit.source);
  for (const core::Kernel& kernel : snapshot.kernels) architectures.insert(kernel.arch);
  std::erase_if(allowances, [&](const core::Allowance& old) {
    return architectures.contains(old.kernel.arch) &&
           (sources.contains(old.kernel.source) || !system::is_present(root / old.kernel.source));
  });
  budget.config.level.reset();
  std::map<core::Strings, core::Allowance> offenders;
  for (const core::Violation& violation : core::judge(snapshot.kernels, budget).violations) {
    const core::Kernel& kernel = violation.kernel;
    core::Allowance& allowance = offenders[{kernel.source, kernel.variant, kernel.arch, kernel.symbol}];
    allowance.kernel = core::as_in_lock(kernel);
    allowance.allowed[violation.limit].value = violation.value;
  }
  for (auto& [key, allowance] : offenders) allowances.push_back(std::move(allowance));
  return allowances;
}

Exit write_lock(Session& session, const core::Snapshot& snapshot) {
  const fs::path file = session.project().root / core::lock_name;
  const std::vector<core::Allowance> allowances = allowances_for(snapshot, session.budget(), session.project().root);
  const std::string text = core::format_lock(allowances);
  const auto before = system::read_file_if_present(file);
  const bool changed = before ? *before != text : !allowances.empty();
  if (changed) system::replace_file(file, text);
  if (session.options().format == Format::json) {
    print_json({{"allowances", allowances.size()},
                {"changed", changed},
                {"unmeasured", Json::list(snapshot.unmeasured, json_of_unmeasured)}});
    return fine;
  }
  if (!before && !changed) {
    say("no kernel is over budget, so there is nothing to accept");
  } else {
    say(fmt::format("{} {}: {} may stay over budget, but not grow", core::lock_name, changed ? "written" : "unchanged",
                    core::count_of(allowances.size(), "kernel")));
  }
  print_unmeasured(snapshot.unmeasured, ", so left as it was", Format::text);
  return fine;
}

}  // namespace

Exit run_accept(Session& session) {
  const core::Snapshot snapshot = todays_figures(session);
  Session::require_history(snapshot.build);
  if (snapshot.kernels.empty())
    throw std::runtime_error(fmt::format(
        "build '{}' has no kernel measured in the working tree, -G builds aside; build it first", snapshot.build));
  return write_lock(session, snapshot);
}

Exit run_init(Session& session) {
  const fs::path file = session.project().root / core::config_name;
  if (system::is_present(file) && !session.options().force)
    throw std::runtime_error(file.string() + " is there already; --force replaces it");
  const core::Snapshot snapshot = todays_figures(session);
  const auto largest = std::ranges::max_element(snapshot.kernels, {}, &core::Kernel::registers);
  const bool any = largest != snapshot.kernels.end();
  std::string name = any ? name_of(*largest) : "attention";
  name.resize(static_cast<std::size_t>(
      std::ranges::find_if(name, [](char c) { return !core::is_word_character(c) && c != ':'; }) - name.begin()));
  system::replace_file(file, fmt::format(first_budget, name + "*", any ? largest->registers.value_or(128) : 128));
  if (session.options().format == Format::text) say(fmt::format("{} written: no new spills", core::config_name));
  if (!any)
    note(
        "nothing is measured yet; build once with REGBLAME_BUDGET=warn, then run 'regblame accept' for the spills that "
        "you have");
  return write_lock(session, snapshot);
}

}  // namespace regblame::cli
