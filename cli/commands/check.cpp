#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "cli/build_trees.hpp"
#include "cli/commands/commands.hpp"
#include "cli/format/sarif.hpp"
#include "cli/format/wording.hpp"
#include "core/budget/regression.hpp"

namespace regblame::cli {
namespace {

core::Strings doubts_about(const CheckResult& result, bool filtered) {
  const core::Snapshot& snapshot = result.snapshot;
  if (snapshot.build.empty()) return {how_to_begin};
  core::Strings doubts = result.judgement.undecided;
  if (snapshot.kernels.empty()) doubts.emplace_back("no kernel was measured");
  std::set<std::string> unlinked;
  for (const core::Kernel& kernel : snapshot.kernels) {
    if (kernel.stage == core::Stage::before_link && unlinked.insert(kernel.source).second) {
      doubts.push_back(fmt::format(
          "cannot vouch for {}: its device link was not seen, and only that gives the final figures", kernel.source));
    }
  }
  for (const core::Rule* rule : result.judgement.idle_rules) {
    if (!filtered && !snapshot.kernels.empty())
      doubts.push_back(fmt::format("{}: this rule matches no kernel", rule->where));
  }
  return doubts;
}

void compare_with_base(Session& session, CheckResult& result) {
  const Options& options = session.options();
  result.base = session.git().merge_base(options.base, result.commit.empty() ? "HEAD" : result.commit);
  core::Comparison& comparison =
      result.comparison.emplace(session.ask<core::Comparison>("diff", session.question({result.base, result.commit})));
  sort_worst_first(comparison.changes);
  std::vector<core::Violation>& violations = result.judgement.violations;
  std::ranges::move(core::regressions(comparison.changes, session.budget().config, result.judgement, options.threads),
                    std::back_inserter(violations));
  std::ranges::stable_sort(violations, {}, &core::Violation::level);
  if (!comparison.unmeasured_before.empty()) {
    result.doubts.push_back(
        fmt::format("to measure the base: regblame pull, or regblame backfill {0}~..{0}", short_id(result.base)));
  }
  for (const core::Change& change : comparison.changes) {
    if (change.status == core::ChangeStatus::changed && got_worse(change) &&
        !core::threads_per_sm(change.latest().arch)) {
      result.doubts.push_back(
          fmt::format("{} grew, and occupancy on '{}' is unknown", brief_name(change.latest()), change.latest().arch));
    }
  }
}

}  // namespace

Exit run_check(Session& session) {
  const Options& options = session.options();
  const core::Budget& budget = session.budget();
  CheckResult result;
  result.commit = session.commit(options.first);
  consult_ninja(session);
  result.snapshot = session.ask<core::Snapshot>("show", session.question({"", result.commit}));
  result.judgement = core::judge(result.snapshot.kernels, budget, options.threads);
  result.doubts = doubts_about(result, !options.arch.empty());
  result.has_budget = !budget.config.rules.empty();
  if (!options.base.empty()) compare_with_base(session, result);
  if (options.format == Format::sarif) {
    print_sarif(result, session.project().root);
  } else {
    print_check(result, options.format, [&](const core::Kernel& kernel) { return session.block_size(kernel); });
  }
  return result.status();
}

}  // namespace regblame::cli
