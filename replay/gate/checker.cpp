#include "replay/gate/checker.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "core/budget/regression.hpp"
#include "output/diagnostics.hpp"
#include "output/wording.hpp"
#include "replay/gate/other_toolchain.hpp"
#include "replay/gate/scope.hpp"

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

const core::ManifestUnit& unit_of(const core::Kernel& kernel, const core::Manifest& manifest) {
  return *std::ranges::find_if(manifest.units, [&](const core::ManifestUnit& unit) {
    return unit.record.measurement.source == kernel.source && unit.variant == kernel.variant;
  });
}

bool a_build_settles(const std::vector<Unmeasured>& units) {
  return std::ranges::any_of(units, [](const Unmeasured& unit) { return unit.lack != Lack::figures; });
}

class Checker {
 public:
  Checker(Session& session, const CheckRequest& request, const core::Budget& budget)
      : session_(session), request_(request), budget_(budget), scope_(sides_request(session, request, budget.config)) {
    result_.commit = request.commit;
    result_.scope = session.settings().source;
    result_.base = scope_.range.from;
    result_.base_as_given = request.base;
    result_.has_budget = !budget.config.rules.empty();
    result_.is_turned_off = budget.config.level == core::Level::off;
    if (!request.configure.empty()) result_.build_option = "--configure " + core::shell_word(request.configure);
    if (!request.command.empty()) result_.build_option = "--command " + core::shell_word(request.command);
  }

  CheckResult run() {
    get_sides();
    judge_budgets();
    if (has_base() && sides_.failures.empty()) compare_with_base();
    if (!has_base() && request_.commit.empty() && is_on_record())
      mark_new_since_head(session_, result_.snapshot.build, result_.judgement.violations);
    for (Violation& violation : result_.judgement.violations) {
      if (doubt_about(violation.kernel, result_.snapshot.unsure) != nullptr)
        make_lenient(violation, core::Leniency::unsure_figures);
    }
    sort_by_key_descending(result_.judgement.violations, [](const Violation& violation) {
      core::Harm harm = violation.limit.is_floor() ? core::Harm::occupancy : core::Harm::none;
      if (violation.limit.is_on_spills()) harm = core::Harm::spills;
      if (violation.limit == core::limits::threads) harm = core::Harm::cannot_launch;
      return std::tuple(violation.level == core::Level::error, harm, share_of_time(violation.kernel).value_or(0));
    });
    add_doubts();
    result_.coverage = sides_.coverage;
    if (is_on_record() && result_.status() != fine) add_remedy();
    return std::move(result_);
  }

 private:
  bool has_base() const { return !scope_.range.from.empty(); }
  bool is_on_record() const { return scope_.command.empty(); }

  void get_sides() {
    core::Snapshot& snapshot = result_.snapshot;
    if (is_on_record()) {
      snapshot = session_.ask(protocol::Show{session_.scope(), request_.commit});
      if (has_base() && !snapshot.build.empty()) sides_ = sides_on_record(session_, scope_);
      sides_.build = snapshot.build;
      sides_.sources.insert(snapshot.sources.begin(), snapshot.sources.end());
      for (const Unmeasured& unit : snapshot.unmeasured) sides_.sources.insert(unit.source);
    } else {
      sides_ =
          request_.configure.empty() ? sides_by_building(session_, scope_) : sides_by_configuring(session_, scope_);
      const auto is_asked_for = [&](const std::string& source) { return core::source_matches(result_.scope, source); };
      keep_covered(sides_.head.manifest, request_.configure.empty() ? is_asked_for : scope_.covers,
                   session_.scope().arch);
      snapshot = core::snapshot_of(sides_.head.manifest);
      snapshot.build = sides_.build;
    }
    for (Unmeasured& unit : sides_.unsure) {
      const auto is_said = [&](const Unmeasured& other) {
        return other.source == unit.source && other.variant == unit.variant;
      };
      if (std::ranges::none_of(snapshot.unsure, is_said)) snapshot.unsure.push_back(std::move(unit));
    }
    for (auto* units : {&snapshot.unmeasured, &snapshot.unsure})
      std::erase_if(*units, [&](const Unmeasured& unit) { return !scope_.covers(unit.source); });
    set_aside(snapshot.unmeasured);
    keep_those_that_matter(snapshot.unsure, budget_.config);
  }

  /// Launch sites are read from the side's scratch checkout, which alone has its generated headers.
  core::Kernels with_launches(core::Kernels kernels, const Side& side, const std::string& commit) {
    if (kernels.empty()) return kernels;
    if (side.build) return session_.ask(protocol::AddLaunches{side.build->scope(), "", std::move(kernels)});
    return session_.ask(protocol::AddLaunches{session_.scope(), commit, std::move(kernels)});
  }

  void add_launches(Side& side, const std::string& commit) {
    core::Kernels all = with_launches(core::kernels_in(side.manifest), side, commit);
    auto next = all.begin();
    for (core::ManifestUnit& unit : side.manifest.units) {
      for (core::Kernel& kernel : unit.record.kernels) kernel = std::move(*next++);
    }
  }

  void judge_budgets() {
    core::Kernels& kernels = result_.snapshot.kernels;
    result_.judgement = core::judge(kernels, budget_, session_.settings().launch);
    if (result_.judgement.violations.empty() && !core::has_occupancy_rule(budget_.config)) return;
    kernels = with_launches(std::move(kernels), sides_.head, request_.commit);
    result_.judgement = core::judge(kernels, budget_, session_.settings().launch);
  }

  void set_aside(std::vector<Unmeasured>& units) {
    std::ranges::copy_if(units, std::back_inserter(result_.ptx_targets), [&](const Unmeasured& unit) {
      return unit.lack == Lack::nothing && !core::is_turned_off(unit.source, budget_.config);
    });
    keep_those_that_matter(units, budget_.config);
  }

  core::Comparison compare_sides() {
    for (Side* side : {&sides_.base, &sides_.head}) keep_covered(side->manifest, scope_.covers, session_.scope().arch);
    const std::size_t unchanged = core::drop_unchanged(sides_.base.manifest, sides_.head.manifest);
    add_launches(sides_.base, scope_.range.from);
    add_launches(sides_.head, request_.commit);
    protocol::Scope scope = session_.whole_scope();
    scope.build = sides_.build;
    core::Comparison comparison =
        session_.ask(protocol::CompareManifests{scope, scope_.range, sides_.base.manifest, sides_.head.manifest});
    comparison.build = sides_.build;
    comparison.compared = unchanged + comparison.changes.size();
    keep_those_that_matter(comparison.unmeasured_before, budget_.config);
    // A unit that is gone matters only as the origin of kernels that look new.
    if (std::ranges::count(comparison.changes, core::ChangeStatus::added, &core::Change::status) == 0) {
      std::erase_if(comparison.unmeasured_before, [&](const Unmeasured& unit) {
        return !sides_.sources.contains(unit.source) && unit.reason != core::too_many_to_pair;
      });
    }
    for (const Unmeasured& unit : comparison.unmeasured_after) {
      const bool is_said = std::ranges::count(sides_.head.manifest.unmeasured, unit.source, &Unmeasured::source) > 0;
      if (!is_said) result_.snapshot.unmeasured.push_back(unit);
    }
    return comparison;
  }

  /// Where a kernel got worse under both an edit and a new toolchain, the base's source is compiled by the new one.
  core::RecompiledKernels recompile_base(const std::vector<core::Change>& changes,
                                         const std::vector<Violation>& losses) {
    std::set<core::Strings> excused;
    for (const Violation& loss : losses) {
      if (loss.leniency == core::Leniency::base_of_other_toolchain) excused.insert(key_of(loss.kernel));
    }
    core::RecompiledKernels recompiled;
    std::map<const core::ManifestUnit*, std::string> errors;
    for (const core::Change& change : changes) {
      if (!change.after || !excused.contains(key_of(*change.after)) || change.cause.kind == core::CauseKind::toolchain)
        continue;
      const core::ManifestUnit& unit = unit_of(change.before.value(), sides_.base.manifest);
      const auto [error, is_new] = errors.try_emplace(&unit, "its generated files are gone");
      if (is_new && (sides_.base.build || !core::reads_generated_files(unit.record.measurement))) {
        const fs::path& root = sides_.base.build ? sides_.base.build->root() : session_.project().root;
        error->second = recompile_with_heads_toolchain(unit, unit_of(*change.after, sides_.head.manifest), root,
                                                       scope_.range.from, recompiled);
        if (unit.record.recipe) sides_.coverage.compiles += unit.record.recipe->compiles.size();
      }
      if (recompiled.contains(key_of(*change.before))) continue;
      needs_a_build_ = true;
      result_.doubts.push_back(
          fmt::format("{} got worse, by this change or by the toolchain: the base was built with {}, and the new one "
                      "cannot compile it: {}",
                      brief_name(*change.after), change.cause.toolchain_before,
                      error->second.empty() ? "it gives no such kernel" : error->second));
    }
    return recompiled;
  }

  core::Judgement find_losses(const std::vector<core::Change>& changes) {
    core::Budget own = budget_;
    own.allowances = core::allowances_added(std::move(own.allowances), allowances_in(session_, scope_.range.from));
    const core::StatedLaunch& launch = session_.settings().launch;
    const core::Judgement first = core::regressions(changes, result_.snapshot.kernels, own, launch);
    return core::regressions(changes, result_.snapshot.kernels, own, launch, recompile_base(changes, first.violations));
  }

  void compare_with_base() {
    core::Comparison& comparison = result_.comparison.emplace(compare_sides());
    const core::Snapshot& snapshot = result_.snapshot;
    core::Judgement losses = find_losses(comparison.changes);
    std::erase_if(comparison.changes,
                  [](const core::Change& change) { return change.status == core::ChangeStatus::same; });
    sort_worst_first(comparison.changes, session_.block_sizes());
    core::Judgement& judgement = result_.judgement;
    // A unit that is not measured now is left out of the base too, with any kernel that has moved out of it.
    const bool is_base_whole = comparison.unmeasured_before.empty() && snapshot.unmeasured.empty();
    if (is_base_whole) mark_new(judgement.violations, comparison.changes);
    for (Violation& loss : losses.violations) {
      if (!loss.before && !is_base_whole && loss.limit != core::limits::threads)
        make_lenient(loss, core::Leniency::unmeasured_origin);
      judgement.violations.push_back(std::move(loss));
    }
    for (Violation& loss : losses.accepted) {
      const auto is_the_same = [&](const Violation& other) { return key_of(other.kernel) == key_of(loss.kernel); };
      if (std::ranges::none_of(judgement.accepted, is_the_same)) judgement.accepted.push_back(std::move(loss));
    }
    add_doubts_about_changes(comparison);
  }

  void add_doubts_about_changes(const core::Comparison& comparison) {
    for (const core::Change& change : comparison.changes) {
      if (change.status != core::ChangeStatus::changed || !got_worse(change)) continue;
      const core::Kernel& kernel = change.latest();
      if (core::is_turned_off(kernel.source, budget_.config)) continue;
      if (!core::threads_per_sm(kernel.arch))
        result_.doubts.push_back(
            fmt::format("{} grew, and occupancy on '{}' is unknown", brief_name(kernel), kernel.arch));
    }
  }

  /// The base is given today's command too, so what the change adds to that is on both sides. It has no say in the
  /// verdict.
  void note_edited_command() {
    for (const core::ChangedFile& file : session_.ask(protocol::ListChanges{session_.whole_scope(), scope_.range})) {
      if (!file.in_base || !file.in_head || !core::may_hold_flags(file.path)) continue;
      const std::string now = request_.commit.empty()
                                  ? system::read_regular_file(session_.project().root / file.path).value_or("")
                                  : text_in_commit(session_, request_.commit, file.path);
      if (core::contains(now, scope_.command) &&
          !core::contains(text_in_commit(session_, scope_.range.from, file.path), scope_.command))
        sides_.coverage.notes.push_back(fmt::format(
            "this change edits the command in {}; both sides were given the new one, so a flag in it is not compared",
            file.path));
    }
  }

  /// A glob with a mistake in it would leave nothing to check.
  void add_doubts_about_globs() {
    const auto matches_a_unit = [&](const std::string& glob) {
      return std::ranges::any_of(sides_.sources,
                                 [&](const std::string& source) { return core::source_matches(glob, source); });
    };
    if (!matches_a_unit(result_.scope))
      result_.doubts.push_back(fmt::format("no source of the build matches '{}'", result_.scope));
    const core::BasePolicy& policy = budget_.config.base;
    if (!has_base() || policy.sources.empty()) return;
    sides_.coverage.notes.push_back(
        fmt::format("only these sources are compared ({}): {}", policy.where, some_of(policy.sources, ", ", 5)));
    for (const std::string& glob : result_.scope.empty() ? policy.sources : core::Strings{}) {
      if (!matches_a_unit(glob))
        result_.doubts.push_back(fmt::format("{}: '{}' matches no source of the build", policy.where, glob));
    }
  }

  void add_doubts_about_rules() {
    const core::Snapshot& snapshot = result_.snapshot;
    const bool is_partial = !request_.configure.empty() &&
                            (!scope_.judges_every_budget || (has_base() && !budget_.config.base.sources.empty()));
    if (is_partial || !session_.settings().arch.empty() || !result_.scope.empty() || !snapshot.unmeasured.empty())
      return;
    for (const core::Rule* rule : result_.judgement.idle_rules) {
      const bool were_its_sources_measured =
          request_.configure.empty() ? !snapshot.kernels.empty() : !rule->limits.empty();
      if (were_its_sources_measured)
        result_.doubts.push_back(fmt::format("{}: this rule matches no kernel", rule->where));
    }
  }

  void add_doubts() {
    const core::Snapshot& snapshot = result_.snapshot;
    core::Strings& doubts = result_.doubts;
    if (!sides_.failures.empty()) {
      doubts = sides_.failures;
      needs_a_build_ = true;
      return;
    }
    if (snapshot.build.empty()) {
      doubts.emplace_back(how_to_begin);
      return;
    }
    std::ranges::move(sides_.doubts, std::back_inserter(doubts));
    for (const core::Undecided& undecided : result_.judgement.undecided) doubts.push_back(summary_of(undecided));
    const bool all_were_removed = result_.comparison && !result_.comparison->changes.empty();
    const bool none_was_needed = !request_.configure.empty() && has_base();
    if (snapshot.kernels.empty() && !all_were_removed && !none_was_needed)
      doubts.emplace_back("no kernel was measured");
    std::set<std::string> unlinked;
    for (const core::Kernel& kernel : snapshot.kernels) {
      if (kernel.stage != core::Stage::before_link || !scope_.covers(kernel.source)) continue;
      if (unlinked.insert(kernel.source).second) {
        doubts.push_back(fmt::format(
            "cannot vouch for {}: its device link was not seen, and only that gives the final figures", kernel.source));
      }
    }
    for (const Unmeasured& unit : snapshot.unsure)
      doubts.push_back(fmt::format("cannot vouch for {}: {}", unit.source, unit.reason));
    if (!sides_.sources.empty()) add_doubts_about_globs();
    add_doubts_about_rules();
    if (has_base() && !is_on_record() && core::contains(scope_.command, "-")) note_edited_command();
  }

  void add_remedy() {
    const core::Snapshot& snapshot = result_.snapshot;
    const bool a_side_lacks_units = a_build_settles(snapshot.unmeasured) || !snapshot.unsure.empty() ||
                                    (result_.comparison && a_build_settles(result_.comparison->unmeasured_before));
    const bool has_nothing = snapshot.build.empty() && has_base();
    if (!session_.has_git() || !(needs_a_build_ || a_side_lacks_units || has_nothing)) return;
    core::Strings words{"regblame", request_.verb};
    if (!request_.commit.empty()) words.push_back(short_id(request_.commit));
    if (!request_.base.empty()) words.insert(words.end(), {"--base", core::shell_word(request_.base)});
    if (!session_.settings().build.empty())
      words.insert(words.end(), {"--build", core::shell_word(session_.settings().build)});
    if (!result_.scope.empty()) words.insert(words.end(), {"--source", core::shell_word(result_.scope)});
    const std::string start = core::join(words, " ");
    const fs::path& root = session_.project().root;
    if (system::is_present(root / "CMakeLists.txt")) {
      result_.remedy = fmt::format("to settle it, with your own CMake options: {} --configure 'cmake -B build'", start);
    } else if (system::is_present(root / "meson.build")) {
      result_.remedy =
          fmt::format("to settle it, with your own Meson options: {} --configure 'meson setup build'", start);
    } else {
      result_.remedy = fmt::format("to settle it, with your build command for BUILD: {} --command BUILD", start);
    }
  }

  Session& session_;
  const CheckRequest& request_;
  const core::Budget& budget_;
  const SidesRequest scope_;
  Sides sides_;
  bool needs_a_build_ = false;
  CheckResult result_;
};

}  // namespace

CheckResult check(Session& session, const CheckRequest& request, const core::Budget& budget) {
  if (!request.command.empty() && !request.configure.empty()) throw std::runtime_error(command_or_configure);
  return Checker(session, request, budget).run();
}

std::vector<core::Allowance> allowances_in(const Session& session, const std::string& commit) {
  try {
    return core::parse_lock(text_in_commit(session, commit, core::lock_name));
  } catch (const core::FileError&) {
    return {};  // the pull request may be the one that fixes it
  }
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
