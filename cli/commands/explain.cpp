#include "engines/explain/explain.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/tune/aim.hpp"
#include "analysis/vocabulary.hpp"
#include "cli/commands/commands.hpp"
#include "engines/what_if.hpp"
#include "output/commands/explanation.hpp"
#include "output/text/kernel_tables.hpp"
#include "output/text/reading.hpp"
#include "output/text/records.hpp"
#include "output/text/wording.hpp"
#include "replay/kernel_code.hpp"
#include "replay/reduced_source.hpp"

namespace regblame::cli {
namespace {

std::vector<KernelAccount> recompiled(Session& session, const ExplainOptions& options, const Subject& subject) {
  const std::string base = session.commit(options.base);
  const analysis::Pattern pattern(options.pattern);
  const replay::Variation variation = variation_of(join(options.with, " "), subject.unit, subject.kernels[0].arch);
  replay::CompilePool pool(session.project().root, session.project().trial_cache());
  replay::Evaluator evaluator(pool, subject.unit);
  Kernels wanted = subject.kernels;
  std::erase_if(wanted, [&](const Kernel& kernel) { return kernel.arch != subject.kernels[0].arch; });
  const bool needs_whole = !base.empty() || !replay::reduction_holds_under(evaluator, variation, wanted.front().arch);
  const replay::Version version =
      needs_whole ? subject.version : replay::reduced_if_faithful(evaluator, subject.version, wanted);
  std::vector<Explanation> entries = explain(evaluator, subject.version, version, variation,
                                             [&](const Kernel& kernel) { return pattern.matches(kernel.symbol); });
  pattern.keep_named(entries, [](const Explanation& entry) { return entry.kernel.symbol; });
  std::vector<KernelAccount> accounts;
  Kernels newer;
  for (Explanation& entry : entries) {
    analysis::copy_launches(subject.kernels, {&entry.kernel, 1});
    newer.push_back(entry.kernel);
    accounts.push_back({.now = std::move(entry)});
  }
  if (accounts.empty())
    throw std::runtime_error(fmt::format("'{}' is no longer in {}", options.pattern, subject.unit.measurement.source));
  if (base.empty()) return accounts;
  const std::vector<Explanation> earlier =
      explain(evaluator, {base}, {base}, variation, [](const Kernel&) { return true; });
  Kernels older;
  for (const Explanation& entry : earlier) older.push_back(entry.kernel);
  for (const analysis::KernelPair& pair : analysis::pair_kernels(older, newer, {session.budget().config.pairs})) {
    accounts[pair.after].before = older[pair.before];
    accounts[pair.after].rises = rises_between(earlier[pair.before], accounts[pair.after].now);
    const Kernel& now = newer[pair.after];
    const auto grew = [&](Metric metric) {
      return analysis::value_for(now, metric) > analysis::value_for(older[pair.before], metric);
    };
    if (std::ranges::none_of(main_metrics(), grew)) continue;
    auto before = replay::code_of(evaluator, {base}, variation, older[pair.before]);
    auto after = replay::code_of(evaluator, version, variation, now);
    const bool may_be_noise = !grew(metric::spill_bytes) && !grew(metric::stack_bytes) &&
                              replay::may_be_noise(older[pair.before], now, metric::registers);
    if (before && after)
      accounts[pair.after].why =
          analysis::why_of({.before = std::move(*before), .after = std::move(*after)}, may_be_noise);
  }
  for (KernelAccount& account : accounts) {
    if (!account.before)
      account.now.analysis.notes.push_back(
          fmt::format("It is not in {} at {}.", subject.unit.measurement.source, options.base));
  }
  return accounts;
}

}  // namespace

Exit run_explain(Session& session, const ExplainOptions& options) {
  std::vector<KernelAccount> accounts;
  if (const auto subject = subject_of(session, options.pattern)) {
    accounts = recompiled(session, options, *subject);
    const auto on_other = [&](const Kernel& kernel) { return kernel.arch != subject->kernels[0].arch; };
    if (const auto other = std::ranges::find_if(subject->kernels, on_other); other != subject->kernels.end())
      note("it is also built for " + other->arch + "; choose with --arch");
  } else {
    for (const Kernel& kernel : session.ask(protocol::Show{session.scope(options.pattern), "", true}).kernels) {
      Explanation entry{.kernel = kernel};
      entry.analysis.notes = {"Source lines need a recompile; build it once on this machine."};
      accounts.push_back({.now = std::move(entry)});
    }
    if (accounts.empty()) session.fail_unmatched(options.pattern);
  }
  std::ranges::stable_sort(accounts, std::greater(), [](const KernelAccount& account) {
    return std::pair(analysis::spills_of(account.now.kernel), account.now.kernel[metric::registers]);
  });
  for (KernelAccount& account : accounts) account.notes = notes_on(account.now, session.block_size(account.now.kernel));
  if (options.format == Format::json) {
    print_json({{"reports", Json::list(accounts, [&](const KernelAccount& account) {
                   return json_of_account(account, session.block_size(account.now.kernel));
                 })}});
    return fine;
  }
  constexpr std::size_t most_accounts = 3;
  for (std::size_t at = 0; at < std::min(accounts.size(), most_accounts); ++at) {
    if (at > 0) say("");
    print_account(accounts[at], options.base);
  }
  const Kernel& worst = accounts.front().now.kernel;
  if (analysis::aim_for(worst, session.block_size(worst)) != analysis::Aim::nothing)
    say("find a cure: regblame tune " + shell_word(brief_name(worst)), Tone::faint);
  if (accounts.size() > most_accounts)
    note(fmt::format("{} more kernels match; narrow the pattern", accounts.size() - most_accounts));
  return fine;
}

}  // namespace regblame::cli
