#include "replay/checker.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "core/budget/regression.hpp"
#include "output/diagnostics.hpp"
#include "output/wording.hpp"
#include "replay/backfill.hpp"

namespace regblame::replay {

using namespace output;

namespace {

using core::Lack;
using core::Unmeasured;
using core::Violation;

void mark_new(std::vector<Violation>& violations, const std::vector<core::Change>& changes) {
  std::set<core::Strings> added;
  for (const core::Change& change : changes) {
    if (change.status == core::ChangeStatus::added) added.insert(key_of(*change.after));
  }
  for (Violation& violation : violations) violation.is_new = added.contains(key_of(violation.kernel));
}

void make_lenient(Violation& violation, core::Leniency reason) {
  if (violation.level != core::Level::error) return;
  violation.level = core::Level::warn;
  violation.leniency = reason;
}

bool a_build_settles(const std::vector<Unmeasured>& units) {
  return std::ranges::any_of(units, [](const Unmeasured& unit) { return unit.lack != Lack::figures; });
}

class Checker {
 public:
  Checker(Session& session, const CheckRequest& request, const core::Budget& budget)
      : session_(session),
        request_(request),
        budget_(budget),
        commit_(request.commit),
        question_{.scope = session.scope(), .range = {"", request.commit}, .command = request.command} {
    if (!request.base.empty())
      question_.range.from = session.git().merge_base(request.base, commit_.empty() ? "HEAD" : commit_);
  }

  CheckResult run() {
    evaluate();
    // The base's build may show that the head's is not what the command makes.
    while (!request_.command.empty() && failure_.empty()) {
      if (!head_build_ && head_needs_a_build()) {
        build_head();
      } else if (!base_build_ && base_needs_a_build()) {
        build_base();
      } else {
        break;
      }
      if (failure_.empty()) evaluate();
    }
    if (!failure_.empty()) result_.doubts.push_back(failure_);
    if (request_.command.empty() && result_.status() != fine) add_remedy();
    return std::move(result_);
  }

 private:
  bool head_needs_a_build() const {
    // Against a base, the comparison says whether a changed script matters.
    if (result_.snapshot.carried_over && request_.base.empty() && !request_.command.empty()) return true;
    return result_.snapshot.build.empty() || a_build_settles(result_.snapshot.unmeasured) ||
           !result_.snapshot.unsure.empty();
  }

  bool base_needs_a_build() const {
    return result_.comparison &&
           (a_build_settles(result_.comparison->unmeasured_before) || result_.comparison->other_toolchain);
  }

  std::string build_name() const {
    return result_.snapshot.build.empty() ? question_.scope.build : result_.snapshot.build;
  }

  /// False if it gave no figures.
  bool build(std::optional<CommandRunner>& runner, const Version& version, const std::string& what) {
    note(fmt::format("building {} in a scratch checkout", what));
    const protocol::Project& project = session_.project();
    runner.emplace(project.root, project.database, build_name(), request_.command);
    const system::Outcome outcome = runner->run_at(version);
    if (outcome.status != 0) {
      failure_ = fmt::format("the command fails in {}: {}", what, first_error(outcome.out + outcome.err));
      return false;
    }
    const std::string name = session_.ask(protocol::NoteCleanBuild{{.root = runner->root(), .build = build_name()}});
    if (name.empty())
      failure_ = fmt::format(
          "the command compiled nothing through regblame in {}; it must build in the folder that it is run in", what);
    if (!name.empty()) question_.scope.build = name;
    return !name.empty();
  }

  void build_head() {
    const Version version = commit_.empty() ? whole_working_version(session_.git()) : Version{commit_};
    if (!build(head_build_, version, state_name(commit_))) return;
    question_.scope.root = head_build_->root();
    question_.range.to.clear();
    question_.head_built = true;
  }

  void build_base() {
    if (build(base_build_, {question_.range.from}, "the base " + short_id(question_.range.from)))
      question_.base_built_in = base_build_->root();
  }

  void evaluate() {
    result_ = {};
    result_.commit = commit_;
    result_.scope = session_.settings().source;
    result_.base = question_.range.from;
    result_.base_as_given = request_.base;
    if (head_build_) result_.head_built_with = request_.command;
    result_.has_budget = !budget_.config.rules.empty();
    core::Snapshot& snapshot = result_.snapshot =
        session_.ask(protocol::Show{question_.scope, question_.range.to, core::has_occupancy_rule(budget_.config)});
    if (head_build_) snapshot.unsure.clear();
    set_aside(snapshot.unmeasured);
    keep_those_that_matter(snapshot.unsure, budget_.config);
    result_.judgement = core::judge(snapshot.kernels, budget_, session_.settings().launch);
    if (!result_.judgement.violations.empty() && !core::has_occupancy_rule(budget_.config)) {  // for their wording
      snapshot.kernels = session_.ask(protocol::Show{question_.scope, question_.range.to, true}).kernels;
      result_.judgement = core::judge(snapshot.kernels, budget_, session_.settings().launch);
    }
    if (!question_.range.from.empty()) {
      compare_with_base();
    } else if (commit_.empty() && !head_build_) {
      mark_new_since_head(session_, snapshot.build, result_.judgement.violations);
    }
    for (Violation& violation : result_.judgement.violations) {
      if (doubt_about(violation.kernel, snapshot.unsure) != nullptr)
        make_lenient(violation, core::Leniency::unsure_figures);
    }
    sort_by_key_descending(result_.judgement.violations, [](const Violation& violation) {
      core::Harm harm = violation.limit.is_floor() ? core::Harm::occupancy : core::Harm::none;
      if (violation.limit.is_on_spills()) harm = core::Harm::spills;
      if (violation.limit == core::limits::threads) harm = core::Harm::cannot_launch;
      return std::tuple(violation.level == core::Level::error, harm, share_of_time(violation.kernel).value_or(0));
    });
    add_doubts();
  }

  void set_aside(std::vector<Unmeasured>& units) {
    std::ranges::copy_if(units, std::back_inserter(result_.ptx_targets), [&](const Unmeasured& unit) {
      return unit.lack == Lack::nothing && !core::is_turned_off(unit.source, budget_.config);
    });
    keep_those_that_matter(units, budget_.config);
  }

  void compare_with_base() {
    core::Comparison& comparison = result_.comparison.emplace(session_.ask(question_));
    core::Snapshot& snapshot = result_.snapshot;
    sort_worst_first(comparison.changes, session_.block_sizes());
    for (auto* units : {&comparison.unmeasured_before, &comparison.unsure_after})
      keep_those_that_matter(*units, budget_.config);
    std::ranges::move(comparison.unsure_after, std::back_inserter(snapshot.unsure));

    core::Judgement losses =
        core::regressions(comparison.changes, snapshot.kernels, budget_, session_.settings().launch);
    core::Judgement& judgement = result_.judgement;
    // A unit that is not measured now is left out of the base too, with any kernel that has moved out of it.
    const bool is_base_whole = comparison.unmeasured_before.empty() && !a_build_settles(snapshot.unmeasured);
    if (is_base_whole) mark_new(judgement.violations, comparison.changes);
    for (Violation& loss : losses.violations) {
      if (!loss.before && !is_base_whole) make_lenient(loss, core::Leniency::unmeasured_origin);
      judgement.violations.push_back(std::move(loss));
    }
    for (Violation& loss : losses.accepted) {
      const auto is_the_same = [&](const Violation& other) { return key_of(other.kernel) == key_of(loss.kernel); };
      if (std::ranges::none_of(judgement.accepted, is_the_same)) judgement.accepted.push_back(std::move(loss));
    }
    add_doubts_about_changes(comparison);
  }

  void add_doubts_about_changes(const core::Comparison& comparison) {
    std::set<core::Strings> lost;
    for (const Violation& violation : result_.judgement.violations) {
      if (violation.against_base) lost.insert(key_of(violation.kernel));
    }
    for (const core::Change& change : comparison.changes) {
      if (change.status != core::ChangeStatus::changed || !got_worse(change)) continue;
      const core::Kernel& kernel = change.latest();
      if (core::is_turned_off(kernel.source, budget_.config)) continue;
      if (!core::threads_per_sm(kernel.arch))
        result_.doubts.push_back(
            fmt::format("{} grew, and occupancy on '{}' is unknown", brief_name(kernel), kernel.arch));
      const bool toolchain_and_source =
          !change.cause.toolchain_before.empty() && change.cause.kind == core::CauseKind::mixed;
      if (toolchain_and_source && !base_build_ && lost.contains(key_of(kernel))) {
        result_.doubts.push_back(
            fmt::format("{} got worse, by this change or by the toolchain: the base was built with {}",
                        brief_name(kernel), change.cause.toolchain_before));
      }
    }
  }

  void add_doubts() {
    const core::Snapshot& snapshot = result_.snapshot;
    core::Strings& doubts = result_.doubts;
    if (snapshot.build.empty()) {
      doubts.emplace_back(how_to_begin);
      return;
    }
    for (const core::Undecided& undecided : result_.judgement.undecided) doubts.push_back(summary_of(undecided));
    const bool all_were_removed = result_.comparison && !result_.comparison->changes.empty();
    if (snapshot.kernels.empty() && !all_were_removed) doubts.emplace_back("no kernel was measured");
    std::set<std::string> unlinked;
    for (const core::Kernel& kernel : snapshot.kernels) {
      if (kernel.stage != core::Stage::before_link || core::is_turned_off(kernel.source, budget_.config)) continue;
      if (unlinked.insert(kernel.source).second) {
        doubts.push_back(fmt::format(
            "cannot vouch for {}: its device link was not seen, and only that gives the final figures", kernel.source));
      }
    }
    for (const Unmeasured& unit : snapshot.unsure)
      doubts.push_back(fmt::format("cannot vouch for {}: {}", unit.source, unit.reason));
    for (const core::Rule* rule : result_.judgement.idle_rules) {
      if (session_.settings().arch.empty() && session_.settings().source.empty() && !snapshot.kernels.empty() &&
          snapshot.unmeasured.empty())
        doubts.push_back(fmt::format("{}: this rule matches no kernel", rule->where));
    }
  }

  void add_remedy() {
    if (result_.snapshot.build.empty() || !session_.has_git() || !(head_needs_a_build() || base_needs_a_build()))
      return;
    core::Strings words{"regblame", request_.verb};
    if (!commit_.empty()) words.push_back(short_id(commit_));
    if (!request_.base.empty()) words.insert(words.end(), {"--base", core::shell_word(request_.base)});
    if (!session_.settings().build.empty())
      words.insert(words.end(), {"--build", core::shell_word(session_.settings().build)});
    if (!result_.scope.empty()) words.insert(words.end(), {"--source", core::shell_word(result_.scope)});
    result_.remedy =
        fmt::format("to settle it, with your build command for BUILD: {} --command BUILD", core::join(words, " "));
  }

  Session& session_;
  const CheckRequest& request_;
  const core::Budget& budget_;
  std::string commit_;
  protocol::AgainstBase question_;
  std::optional<CommandRunner> head_build_;
  std::optional<CommandRunner> base_build_;
  std::string failure_;
  CheckResult result_;
};

}  // namespace

CheckResult check(Session& session, const CheckRequest& request, const core::Budget& budget) {
  return Checker(session, request, budget).run();
}

const Unmeasured* doubt_about(const core::Kernel& kernel, const std::vector<Unmeasured>& unsure) {
  const auto found = std::ranges::find_if(
      unsure, [&](const Unmeasured& unit) { return unit.source == kernel.source && unit.variant == kernel.variant; });
  return found == unsure.end() ? nullptr : &*found;
}

void keep_those_that_matter(std::vector<Unmeasured>& units, const core::Config& config) {
  std::erase_if(units, [&](const Unmeasured& unit) {
    return unit.lack == Lack::nothing || core::is_turned_off(unit.source, config);
  });
}

void mark_new_since_head(Session& session, const std::string& build, std::vector<Violation>& violations) {
  const std::string head = violations.empty() ? "" : session.head();
  if (head.empty()) return;
  protocol::Diff question{.scope = session.scope(), .range = {head, ""}};
  question.scope.build = build;
  const core::Comparison comparison = session.ask(question);
  if (comparison.unmeasured_before.empty()) mark_new(violations, comparison.changes);
}

}  // namespace regblame::replay
