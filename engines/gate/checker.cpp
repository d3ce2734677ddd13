#include "engines/gate/checker.hpp"

#include <algorithm>
#include <set>

#include "analysis/budget/regression.hpp"
#include "engines/gate/doubts.hpp"
#include "engines/gate/other_toolchain.hpp"
#include "engines/gate/scope.hpp"
#include "output/text/diagnostics.hpp"
#include "output/text/wording.hpp"

namespace regblame::engines {

using namespace output;

namespace {

using analysis::Violation;

void mark_new(std::vector<Violation>& violations, const std::vector<analysis::Change>& changes) {
  std::set<Strings> added;
  for (const analysis::Change& change : changes) {
    if (change.status == analysis::ChangeStatus::added) added.insert(key_of(*change.after));
  }
  for (Violation& violation : violations) violation.is_new = added.contains(key_of(violation.kernel));
}

void make_lenient(Violation& violation, analysis::Leniency reason) {
  if (violation.level != analysis::Level::error) return;
  violation.level = analysis::Level::warn;
  violation.leniency = reason;
}

class Checker {
 public:
  Checker(Session& session, const CheckRequest& request, const analysis::Budget& budget)
      : session_(session), request_(request), budget_(budget), scope_(sides_request(session, request, budget.config)) {
    result_.commit = request.commit;
    result_.scope = session.options().source;
    result_.base = scope_.range.from;
    result_.base_as_given = request.base;
    result_.has_budget = !budget.config.rules.empty();
    result_.is_turned_off = budget.config.level == analysis::Level::off;
    if (!request.configure.empty()) result_.build_option = "--configure " + shell_word(request.configure);
    if (!request.command.empty()) result_.build_option = "--command " + shell_word(request.command);
  }

  CheckResult run() {
    get_sides();
    judge_budgets();
    if (has_base() && !sides_.has_failed()) compare_with_base();
    if (!has_base() && request_.commit.empty() && is_on_record())
      mark_new_since_head(session_, result_.snapshot.build, result_.judgement.violations);
    for (Violation& violation : result_.judgement.violations) {
      if (doubt_about(violation.kernel, result_.snapshot.unsure) != nullptr)
        make_lenient(violation, analysis::Leniency::unsure_metrics);
    }
    sort_by_key_descending(result_.judgement.violations, [](const Violation& violation) {
      analysis::Harm harm = violation.limit.is_floor() ? analysis::Harm::occupancy : analysis::Harm::none;
      if (violation.limit.is_on_spills()) harm = analysis::Harm::spills;
      if (violation.limit == analysis::limits::threads) harm = analysis::Harm::cannot_launch;
      return std::tuple(violation.level == analysis::Level::error, harm, share_of_time(violation.kernel).value_or(0));
    });
    result_.coverage = sides_.coverage;
    add_doubts(result_, session_, request_, scope_, sides_, budget_.config);
    return std::move(result_);
  }

 private:
  bool has_base() const { return !scope_.range.from.empty(); }
  bool is_on_record() const { return scope_.command.empty(); }

  void get_sides() {
    analysis::Snapshot& snapshot = result_.snapshot;
    if (is_on_record()) {
      snapshot = session_.ask(protocol::Show{session_.scope(), request_.commit});
      if (has_base() && !snapshot.build.empty()) sides_ = sides_on_record(session_, scope_);
      sides_.build = snapshot.build;
      sides_.sources.insert(snapshot.sources.begin(), snapshot.sources.end());
      for (const Unknown& unit : snapshot.unmeasured) sides_.sources.insert(unit.source);
    } else {
      sides_ =
          request_.configure.empty() ? sides_by_building(session_, scope_) : sides_by_configuring(session_, scope_);
      const Kernels of_every_arch = analysis::kernels_in(sides_.head.manifest);
      const auto is_asked_for = [&](const std::string& source) { return source_matches(result_.scope, source); };
      keep_covered(sides_.head.manifest, request_.configure.empty() ? is_asked_for : scope_.covers,
                   session_.scope().arch);
      snapshot = analysis::snapshot_of(sides_.head.manifest);
      snapshot.build = sides_.build;
      if (snapshot.kernels.empty() && !of_every_arch.empty() && !session_.scope().arch.empty())
        sides_.add_unknown(UnknownKind::needs_build,
                           "no kernel is built for " + session_.scope().arch + "; there is " + of_every_arch[0].arch);
    }
    for (const Unknown& unit : sides_.unknowns) {
      const auto is_said = [&](const Unknown& other) {
        return other.source == unit.source && other.variant == unit.variant;
      };
      if (unit.has_unsure_metrics() && std::ranges::none_of(snapshot.unsure, is_said)) snapshot.unsure.push_back(unit);
    }
    for (auto* units : {&snapshot.unmeasured, &snapshot.unsure})
      std::erase_if(*units, [&](const Unknown& unit) { return !scope_.covers(unit.source); });
    set_aside(snapshot.unmeasured);
    keep_those_that_matter(snapshot.unsure, budget_.config);
  }

  /// Launch sites are read from the side's scratch checkout, which alone has its generated headers.
  Kernels with_launches(Kernels kernels, const Side& side, const std::string& commit) {
    if (kernels.empty()) return kernels;
    if (side.build) return session_.ask(protocol::AddLaunches{side.build->scope(), "", std::move(kernels)});
    return session_.ask(protocol::AddLaunches{session_.scope(), commit, std::move(kernels)});
  }

  void add_launches(Side& side, const std::string& commit) {
    Kernels all = with_launches(analysis::kernels_in(side.manifest), side, commit);
    auto next = all.begin();
    for (ManifestUnit& unit : side.manifest.units) {
      for (Kernel& kernel : unit.record.kernels) kernel = std::move(*next++);
    }
  }

  void judge_budgets() {
    const auto add = [&](Kernels& kernels) {
      kernels = with_launches(std::move(kernels), sides_.head, request_.commit);
    };
    result_.judgement = analysis::judge(result_.snapshot.kernels, budget_, session_.options().launch, add);
  }

  void set_aside(std::vector<Unknown>& units) {
    std::ranges::copy_if(units, std::back_inserter(result_.unknowns), [&](const Unknown& unit) {
      return unit.kind == UnknownKind::not_needed && !analysis::is_turned_off(unit.source, budget_.config);
    });
    keep_those_that_matter(units, budget_.config);
  }

  analysis::Comparison compare_sides() {
    for (Side* side : {&sides_.base, &sides_.head}) keep_covered(side->manifest, scope_.covers, session_.scope().arch);
    const std::size_t unchanged = analysis::drop_unchanged(sides_.base.manifest, sides_.head.manifest);
    add_launches(sides_.base, scope_.range.from);
    add_launches(sides_.head, request_.commit);
    protocol::Scope scope = session_.whole_scope();
    scope.build = sides_.build;
    analysis::Comparison comparison =
        session_.ask(protocol::CompareManifests{scope, scope_.range, sides_.base.manifest, sides_.head.manifest});
    comparison.build = sides_.build;
    comparison.compared = unchanged + comparison.changes.size();
    keep_those_that_matter(comparison.unmeasured_before, budget_.config);
    // A unit that is gone matters only as the origin of kernels that look new.
    if (std::ranges::count(comparison.changes, analysis::ChangeStatus::added, &analysis::Change::status) == 0) {
      std::erase_if(comparison.unmeasured_before, [&](const Unknown& unit) {
        return !sides_.sources.contains(unit.source) && unit.reason != analysis::too_many_to_pair;
      });
    }
    for (const Unknown& unit : comparison.unmeasured_after) {
      const bool is_said = std::ranges::count(sides_.head.manifest.unmeasured, unit.source, &Unknown::source) > 0;
      if (!is_said) result_.snapshot.unmeasured.push_back(unit);
    }
    return comparison;
  }

  analysis::Judgement find_losses(const std::vector<analysis::Change>& changes) {
    analysis::Budget own = budget_;
    own.allowances = analysis::allowances_added(std::move(own.allowances), allowances_in(session_, scope_.range.from));
    const analysis::StatedLaunch& launch = session_.options().launch;
    analysis::Judgement first = analysis::regressions(changes, result_.snapshot.kernels, own, launch);
    const analysis::RecompiledKernels recompiled =
        recompile_base(sides_, session_.project().root, scope_.range.from, changes, first.violations);
    return recompiled.empty() ? first
                              : analysis::regressions(changes, result_.snapshot.kernels, own, launch, recompiled);
  }

  void compare_with_base() {
    analysis::Comparison& comparison = result_.comparison.emplace(compare_sides());
    const analysis::Snapshot& snapshot = result_.snapshot;
    analysis::Judgement losses = find_losses(comparison.changes);
    std::erase_if(comparison.changes,
                  [](const analysis::Change& change) { return change.status == analysis::ChangeStatus::same; });
    sort_worst_first(comparison.changes, session_.block_sizes());
    analysis::Judgement& judgement = result_.judgement;
    // A unit that is not measured now is left out of the base too, with any kernel that has moved out of it.
    const bool is_base_whole = comparison.unmeasured_before.empty() && snapshot.unmeasured.empty();
    if (is_base_whole) mark_new(judgement.violations, comparison.changes);
    for (Violation& loss : losses.violations) {
      if (!loss.before && !is_base_whole) make_lenient(loss, analysis::Leniency::unmeasured_origin);
      judgement.violations.push_back(std::move(loss));
    }
    for (Violation& loss : losses.accepted) {
      const auto is_the_same = [&](const Violation& other) { return key_of(other.kernel) == key_of(loss.kernel); };
      if (std::ranges::none_of(judgement.accepted, is_the_same)) judgement.accepted.push_back(std::move(loss));
    }
  }

  Session& session_;
  const CheckRequest& request_;
  const analysis::Budget& budget_;
  const SidesRequest scope_;
  Sides sides_;
  CheckResult result_;
};

}  // namespace

CheckResult check(Session& session, const CheckRequest& request, const analysis::Budget& budget) {
  if (!request.command.empty() && !request.configure.empty()) throw std::runtime_error(command_or_configure);
  return Checker(session, request, budget).run();
}

std::vector<analysis::Allowance> allowances_in(const Session& session, const std::string& commit) {
  try {
    return analysis::parse_lock(text_in_commit(session, commit, analysis::lock_name));
  } catch (const analysis::FileError&) {
    return {};  // the pull request may be the one that fixes it
  }
}

const Unknown* doubt_about(const Kernel& kernel, const std::vector<Unknown>& unsure) {
  const auto found = std::ranges::find_if(
      unsure, [&](const Unknown& unit) { return unit.source == kernel.source && unit.variant == kernel.variant; });
  return found == unsure.end() ? nullptr : &*found;
}

void keep_those_that_matter(std::vector<Unknown>& units, const analysis::Config& config) {
  std::erase_if(units, [&](const Unknown& unit) {
    return unit.kind == UnknownKind::not_needed || analysis::is_turned_off(unit.source, config);
  });
}

void mark_new_since_head(Session& session, const std::string& build, std::vector<Violation>& violations) {
  const std::string head = violations.empty() ? "" : session.head();
  if (head.empty()) return;
  protocol::Diff question{.scope = session.scope(), .range = {head, ""}};
  question.scope.build = build;
  const analysis::Comparison comparison = session.ask(question);
  if (comparison.unmeasured_before.empty()) mark_new(violations, comparison.changes);
}

}  // namespace regblame::engines
