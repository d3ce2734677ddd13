#include "replay/backfiller.hpp"

#include <algorithm>
#include <mutex>

#include "core/names/name.hpp"
#include "output/progress.hpp"
#include "output/wording.hpp"
#include "replay/backfill.hpp"
#include "replay/cut_unit.hpp"
#include "replay/workers.hpp"

namespace regblame::replay {

using namespace output;

namespace {

protocol::Scope scope_of_every_arch(const Session& session) {
  protocol::Scope scope = session.scope();
  scope.arch.clear();
  return scope;
}

/// Each record is stored as soon as it is made, so a run that is interrupted loses only the compiles under way.
class Replayer {
 public:
  Replayer(Session& session, const Range& range, std::string pattern)
      : session_(session), question_{scope_of_every_arch(session), range}, pattern_(std::move(pattern)) {}

  Tally run(std::size_t jobs) {
    protocol::Scope scope = question_.scope;
    scope.pattern = pattern_;
    units_ = session_.ask(protocol::Replayable{scope});
    if (units_.empty() && !pattern_.empty()) session_.fail_unreplayable(pattern_);
    // An old version may include other headers, and only its compile shows which commits differ in those.
    while (true) {
      auto found = session_.ask(question_);
      Session::require_history(found.build);
      question_.scope.build = found.build;
      tally_.commits = found.commits;
      std::erase_if(found.gaps,
                    [&](const core::Gap& gap) { return !tried_.emplace(gap.commit, gap.source, gap.variant).second; });
      if (!pattern_.empty()) found.gaps = gaps_for_kernels(found.gaps);
      if (found.gaps.empty()) return tally_;
      total_ += found.gaps.size();
      progress_.show(done_, total_, "");
      run_jobs(found.gaps.size(), jobs,
               [&](std::size_t number, std::size_t worker) { fill(found.gaps[number], worker); });
    }
  }

 private:
  /// Of a run of states that differ only in other kernels' code, the two ends are enough.
  std::vector<core::Gap> gaps_for_kernels(const std::vector<core::Gap>& all) {
    std::vector<core::Gap> wanted;
    const core::Pattern pattern(pattern_);
    for (const core::ReplayableUnit& unit : units_) {
      std::vector<core::Gap> gaps;
      std::ranges::copy_if(all, std::back_inserter(gaps), [&](const core::Gap& gap) {
        return gap.source == unit.measurement.source && gap.variant == unit.variant;
      });
      core::Kernels kernels = unit.kernels;
      std::erase_if(kernels, [&](const core::Kernel& kernel) {
        return !pattern.matches(kernel.symbol) || kernel.arch != unit.kernels.front().arch;
      });
      pattern.keep_named(kernels, &core::Kernel::symbol);
      Compiler compiler(unit, scratches_.try_emplace(0, session_.project().root).first->second);
      const Version today = working_version(session_.project().root, session_.head(), unit.measurement.inputs.items());
      const bool can_spare = gaps.size() > 3 && !kernels.empty() && cut_if_true(compiler, today, kernels).is_cut;
      std::vector<std::optional<core::Digest>> codes(gaps.size());
      for (std::size_t at = 0; can_spare && at < gaps.size(); ++at)
        codes[at] = digest_of_code(compiler, {gaps[at].commit}, kernels);
      for (std::size_t at = 0; at < gaps.size(); ++at) {
        if (at > 0 && at + 1 < gaps.size() && codes[at] && codes[at] == codes[at - 1] && codes[at] == codes[at + 1]) {
          ++tally_.spared;
        } else {
          wanted.push_back(gaps[at]);
        }
      }
    }
    return wanted;
  }

  void fill(const core::Gap& gap, std::size_t worker) {
    const auto unit = std::ranges::find_if(units_, [&](const core::ReplayableUnit& u) {
      return u.measurement.source == gap.source && (gap.variant.empty() || u.variant == gap.variant);
    });
    std::unique_lock lock(mutex_);
    if (unit == units_.end() || !unit->measurement.problem.empty()) {
      tally_.skipped.push_back(
          {gap.commit, gap.source,
           unit == units_.end() ? "no command for it was recorded on this machine" : unit->measurement.problem});
      ++done_;
      return;
    }
    Compiler compiler(*unit, scratches_.try_emplace(worker, session_.project().root).first->second);
    std::vector<core::Trial> earlier = trials_[&*unit];
    lock.unlock();
    bool compiled = false;
    const core::Record record = replay_at(compiler, gap.commit, earlier, compiled);
    lock.lock();
    session_.ask(protocol::AddReplay{question_.scope, record});
    tally_.compiles += compiled ? 1 : 0;
    if (record.measurement.commit_only) {
      tally_.skipped.push_back({gap.commit, gap.source, record.measurement.problem});
    } else {
      ++tally_.measured;
      if (compiled) trials_[&*unit].push_back(earlier.back());
    }
    progress_.show(++done_, total_, short_id(gap.commit) + " " + gap.source);
  }

  Session& session_;
  protocol::FindGaps question_;
  std::string pattern_;
  std::vector<core::ReplayableUnit> units_;
  std::set<std::tuple<std::string, std::string, std::string>> tried_;
  std::mutex mutex_;
  std::map<std::size_t, Scratch> scratches_;
  std::map<const core::ReplayableUnit*, std::vector<core::Trial>> trials_;
  Progress progress_;
  Tally tally_;
  std::size_t done_ = 0;
  std::size_t total_ = 0;
};

}  // namespace

Tally backfill_by_replay(Session& session, const Range& range, const std::string& pattern, std::size_t jobs) {
  return Replayer(session, range, pattern).run(jobs);
}

/// One commit after another in one checkout, so that the build's own tool recompiles only what changed.
Tally backfill_by_command(Session& session, const Range& range, const std::string& command) {
  protocol::Show question{scope_of_every_arch(session), range.to};
  std::vector<system::CommitNode> commits = session.git().first_parents(range.to, range.from);
  std::ranges::reverse(commits);
  std::string build = std::exchange(question.scope.build, "");
  const auto latest = session.ask(question);
  bool known = build.empty() ? !latest.build.empty()
                             : build == latest.build || std::ranges::count(latest.other_builds, build) > 0;
  if (build.empty()) build = latest.build;
  CommandRunner runner(session.project().root, session.project().database, build, command);
  Progress progress;
  Tally tally;
  tally.commits = commits.size();
  for (std::size_t at = 0; at < commits.size(); ++at) {
    question.commit = commits[at].id;
    question.scope.build = known ? build : "";
    auto snapshot = session.ask(question);
    std::erase_if(snapshot.unmeasured, [](const core::Unmeasured& unit) { return unit.lack == core::Lack::nothing; });
    const auto is_real = [](const core::Kernel& kernel) { return kernel.basis == core::Basis::measured; };
    // The last commit is the one that check --base will ask about.
    const bool needs_own_scripts = at + 1 == commits.size() && snapshot.carried_over;
    if (!known || needs_own_scripts || snapshot.sources.empty() || !snapshot.unmeasured.empty() ||
        !std::ranges::all_of(snapshot.kernels, is_real)) {
      const system::Outcome outcome = runner.run_at({question.commit});
      ++tally.compiles;
      const auto after = session.ask(question);
      known = !after.build.empty() && (build.empty() || after.build == build);
      if (outcome.status != 0 || after.sources.empty()) {
        tally.skipped.push_back({question.commit, "",
                                 outcome.status != 0 ? "the build fails: " + first_error(outcome.out + outcome.err)
                                                     : "the build compiled nothing through regblame"});
      } else {
        ++tally.measured;
      }
    }
    progress.show(at + 1, commits.size(), short_id(question.commit));
  }
  return tally;
}

}  // namespace regblame::replay
