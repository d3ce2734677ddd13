#include <fmt/core.h>

#include <set>

#include "cli/build_trees.hpp"
#include "cli/commands/commands.hpp"
#include "cli/format/verdicts.hpp"
#include "cli/format/wording.hpp"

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
  print_check(result, options.format, [&](const core::Kernel& kernel) { return session.block_size(kernel); });
  return result.status();
}

}  // namespace regblame::cli
