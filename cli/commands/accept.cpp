// accept, and init, which ends with it.

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "cli/commands/commands.hpp"
#include "engines/gate/checker.hpp"
#include "output/text/records.hpp"
#include "output/text/wording.hpp"

namespace regblame::cli {
namespace {

constexpr const char* first_budget =
    R"(# Budgets for regblame. Every matching rule applies; for one key, the last one wins.
# Kernels listed in regblame.lock may stay over a limit, but not grow: 'regblame accept' updates it.

# What a pull request may cost, for 'regblame check --base'. Each level is "error", "warn" or "off".
[base]
spills = "error"  # new or larger spills
launch = "error"  # a kernel that cannot launch at its block size
occupancy = "error"  # occupancy lost beyond the tolerance
occupancy_tolerance = 0.2  # of the base's: 5 -> 4 blocks per SM passes, and 4 -> 3 fails
stack = "warn"  # a larger stack
# sources = ["src/attention/*.cu"]  # compare only these; no others are compiled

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

/// Leaves the kernels whose metrics may be written down.
void keep_acceptable(analysis::Snapshot& snapshot, bool with_debug = false) {
  std::erase_if(snapshot.unsure, [](const Unknown& unit) { return unit.kind != UnknownKind::other_checkout; });
  std::erase_if(snapshot.kernels, [&](const Kernel& kernel) {
    return (kernel.debug && !with_debug) || kernel.link_failed || doubt_about(kernel, snapshot.unsure) != nullptr;
  });
  std::ranges::copy(snapshot.unsure, std::back_inserter(snapshot.unmeasured));
}

analysis::Snapshot todays_metrics(Session& session) {
  auto snapshot = session.ask(protocol::Show{.scope = session.scope(), .with_launches = true});
  keep_acceptable(snapshot);
  return snapshot;
}

using Offenders = std::map<Strings, analysis::Allowance>;

analysis::Allowance& allowance_in(Offenders& offenders, const Kernel& kernel) {
  analysis::Allowance& allowance = offenders[key_of(kernel)];
  allowance.kernel = analysis::as_in_lock(kernel);
  return allowance;
}

/// A loss that was accepted against a base breaks no rule. It stays for as long as its kernel keeps its metrics.
Offenders accepted_losses(const Kernels& kernels, const analysis::Budget& budget) {
  Offenders kept;
  const std::vector<const analysis::Allowance*> allowances = analysis::allowances_of(kernels, budget);
  for (std::size_t at = 0; at < kernels.size(); ++at) {
    const analysis::Allowance* const old = allowances[at];
    const bool is_of_a_base = old != nullptr && (old->against_base || !old->base.empty());
    if (!is_of_a_base || metrics_differ(old->kernel, kernels[at])) continue;
    analysis::Allowance& allowance = allowance_in(kept, kernels[at]);
    allowance.allowed = old->allowed;
    allowance.against_base = old->against_base;
    allowance.base = old->base;
  }
  return kept;
}

struct Losses {
  std::vector<analysis::Violation> violations{};
  std::string base{};
  std::vector<analysis::Allowance> allowed_in_base{};
};

/// An allowance counts against a base only if that lacks it, so one that is given a second time names its base.
void tell_from_those_of_the_base(Offenders& offenders, const Losses& losses) {
  for (const analysis::Violation& loss : losses.violations) {
    analysis::Allowance& allowance = offenders.at(key_of(loss.kernel));
    if (!analysis::allowances_added({allowance}, losses.allowed_in_base).front().allowed.contains(loss.limit))
      allowance.base = losses.base;
  }
}

/// Today's offenders at today's metrics. The allowances of what this build does not show stay as they are.
std::vector<analysis::Allowance> allowances_for(const analysis::Snapshot& snapshot, const Losses& losses,
                                                analysis::Budget budget, const fs::path& root) {
  Offenders offenders = accepted_losses(snapshot.kernels, budget);
  std::vector<analysis::Allowance> allowances = std::exchange(budget.allowances, {});
  std::set<std::string> sources(snapshot.sources.begin(), snapshot.sources.end());
  std::set<std::string> architectures;
  for (const Unknown& unit : snapshot.unmeasured) sources.erase(unit.source);
  for (const Kernel& kernel : snapshot.kernels) architectures.insert(kernel.arch);
  std::erase_if(allowances, [&](const analysis::Allowance& old) {
    return architectures.contains(old.kernel.arch) &&
           (sources.contains(old.kernel.source) || !system::is_present(root / old.kernel.source));
  });
  budget.config.level.reset();
  for (const analysis::Violation& violation : analysis::judge(snapshot.kernels, budget).violations)
    allowance_in(offenders, violation.kernel).allowed[violation.limit].value = violation.value;
  for (const analysis::Violation& loss : losses.violations) {
    analysis::Allowance& allowance = allowance_in(offenders, loss.kernel);
    const bool is_over_a_rule = allowance.allowed.contains(loss.limit);
    allowance.against_base = allowance.against_base || !is_over_a_rule;
    allowance.allowed[loss.limit].value = loss.value;
  }
  tell_from_those_of_the_base(offenders, losses);
  for (auto& [key, allowance] : offenders) allowances.push_back(std::move(allowance));
  return allowances;
}

Exit write_lock(Session& session, const AcceptOptions& options, const analysis::Snapshot& snapshot,
                const Losses& losses = {}) {
  const fs::path file = session.project().root / analysis::lock_name;
  const std::vector<analysis::Allowance> allowances =
      allowances_for(snapshot, losses, session.budget(), session.project().root);
  const std::string text = analysis::format_lock(allowances);
  const auto before = system::read_file_if_present(file);
  const bool changed = before ? *before != text : !allowances.empty();
  if (changed) system::replace_file(file, text);
  if (options.format == Format::json) {
    print_json({{"allowances", allowances.size()},
                {"changed", changed},
                {"unmeasured", Json::list(snapshot.unmeasured, json_of_unmeasured)}});
    return fine;
  }
  if (!before && !changed) {
    say(fmt::format("no kernel is over budget{}, so there is nothing to accept",
                    options.base.empty() ? "" : " or worse than in the base"));
  } else if (allowances.empty()) {
    say(fmt::format("no kernel is over budget, so {} is empty", analysis::lock_name));
  } else {
    say(fmt::format(
        "{} {}: {} may stay {}, but not grow", analysis::lock_name, changed ? "written" : "unchanged",
        count_of(allowances.size(), "kernel"),
        std::ranges::any_of(allowances, &analysis::Allowance::against_base) ? "as they are now" : "over budget"));
  }
  print_unmeasured(snapshot.unmeasured, ", so left as it was", Format::text);
  return fine;
}

void require_kernels(const analysis::Snapshot& snapshot) {
  Session::require_history(snapshot.build);
  if (snapshot.kernels.empty())
    throw std::runtime_error(fmt::format(
        "build '{}' has no kernel measured in the working tree, -G builds aside; build it first", snapshot.build));
}

Exit accept_after_check(Session& session, const AcceptOptions& options) {
  analysis::Budget bare = session.budget();
  bare.allowances.clear();
  bare.config.level.reset();
  CheckResult result = check(session,
                             {.verb = "accept",
                              .base = options.base,
                              .command = options.command,
                              .configure = options.configure,
                              .jobs = static_cast<std::size_t>(options.jobs),
                              .judges_every_budget = true},
                             bare);
  const bool has_failed = options.base.empty() ? result.snapshot.kernels.empty() : !result.comparison;
  if (has_failed && !result.doubts().empty())
    throw std::runtime_error(join(result.doubts(), "\n") + "\n" + result.remedy);
  const std::vector<Unknown> unsure = result.snapshot.unsure;
  // A -G build needs accepting only under 'strict'.
  const bool with_debug = std::ranges::any_of(result.judgement.violations, [](const analysis::Violation& violation) {
    return violation.kernel.debug && violation.level == analysis::Level::error;
  });
  keep_acceptable(result.snapshot, with_debug);
  if (options.configure.empty()) require_kernels(result.snapshot);
  const std::vector<Unknown> unknown = result.unmeasured(true);
  Losses losses{.violations = std::move(result.judgement.violations), .base = result.base};
  if (!result.base.empty()) losses.allowed_in_base = allowances_in(session, result.base);
  std::erase_if(losses.violations, [&](const analysis::Violation& loss) {
    const bool may_be_old = !loss.before && !unknown.empty();
    return !loss.against_base || (loss.kernel.debug && !with_debug) || may_be_old ||
           doubt_about(loss.kernel, unsure) != nullptr;
  });
  write_lock(session, options, result.snapshot, losses);
  if (unknown.empty() && unsure.empty()) return fine;
  for (const Unknown& unit : unknown) note(fmt::format("not measured in the base: {}: {}", unit.source, unit.reason));
  for (const std::string& doubt : result.doubts()) note(doubt);
  if (!result.remedy.empty()) note(result.remedy);
  return cannot_tell;
}

}  // namespace

Exit run_accept(Session& session, const AcceptOptions& options) {
  if (!(options.base + options.command + options.configure).empty()) return accept_after_check(session, options);
  const analysis::Snapshot snapshot = todays_metrics(session);
  require_kernels(snapshot);
  return write_lock(session, options, snapshot);
}

Exit run_init(Session& session, const InitOptions& options) {
  const fs::path file = session.project().root / analysis::config_name;
  if (system::is_present(file) && !options.force)
    throw std::runtime_error(file.string() + " is there already; --force replaces it");
  const analysis::Snapshot snapshot = todays_metrics(session);
  const auto largest =
      std::ranges::max_element(snapshot.kernels, {}, [](const Kernel& kernel) { return kernel[metric::registers]; });
  const bool any = largest != snapshot.kernels.end();
  std::string name = any ? name_of(*largest) : "attention";
  name.resize(static_cast<std::size_t>(
      std::ranges::find_if(name, [](char c) { return !is_word_character(c) && c != ':'; }) - name.begin()));
  system::replace_file(file,
                       fmt::format(first_budget, name + "*", any ? largest->at(metric::registers).value_or(128) : 128));
  if (options.format == Format::text) say(fmt::format("{} written: no new spills", analysis::config_name));
  if (!any)
    note(
        "nothing is measured yet; build once with REGBLAME_BUDGET=warn, then run 'regblame accept' for the spills that "
        "you have");
  AcceptOptions accepting;
  accepting.format = options.format;
  return write_lock(session, accepting, snapshot);
}

}  // namespace regblame::cli
