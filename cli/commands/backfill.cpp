#include "replay/backfill.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>

#include "cli/commands/commands.hpp"
#include "output/json.hpp"
#include "output/progress.hpp"
#include "output/wording.hpp"
#include "replay/workers.hpp"

namespace regblame::cli {
namespace {

struct Skipped {
  std::string commit;
  std::string source;
  std::string reason;
};

struct Tally {
  std::size_t commits = 0;
  std::size_t compiles = 0;
  std::size_t measured = 0;
  std::vector<Skipped> skipped;
};

/// Each record is stored as soon as it is made, so a run that is interrupted loses only the compiles under way.
class Replayer {
 public:
  Replayer(Session& session, core::Question question) : session_(session), question_(std::move(question)) {}

  Tally run() {
    core::Question today = question_;
    today.to.clear();
    units_ = session_.ask<std::vector<core::ReplayableUnit>>("replayable", today);
    // An old version may include other headers, and only its compile shows which commits differ in those.
    while (true) {
      auto found = session_.ask<core::Gaps>("gaps", question_);
      Session::require_history(found.build);
      question_.build = found.build;
      tally_.commits = found.commits;
      std::erase_if(found.gaps,
                    [&](const core::Gap& gap) { return !tried_.emplace(gap.commit, gap.source, gap.variant).second; });
      if (found.gaps.empty()) return tally_;
      total_ += found.gaps.size();
      progress_.show(done_, total_, "");
      replay::run_jobs(found.gaps.size(), static_cast<std::size_t>(session_.options().jobs),
                       [&](std::size_t number, std::size_t worker) { fill(found.gaps[number], worker); });
    }
  }

 private:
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
    replay::Compiler compiler(*unit, scratches_.try_emplace(worker, session_.project().root).first->second);
    std::vector<core::Trial> earlier = trials_[&*unit];
    lock.unlock();
    bool compiled = false;
    core::Question storing = question_;
    const core::Record& record =
        storing.records.emplace_back(replay::replay_at(compiler, gap.commit, earlier, compiled));
    lock.lock();
    session_.ask<std::size_t>("replayed", storing);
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
  core::Question question_;
  std::vector<core::ReplayableUnit> units_;
  std::set<std::tuple<std::string, std::string, std::string>> tried_;
  std::mutex mutex_;
  std::map<std::size_t, replay::Scratch> scratches_;
  std::map<const core::ReplayableUnit*, std::vector<core::Trial>> trials_;
  Progress progress_;
  Tally tally_;
  std::size_t done_ = 0;
  std::size_t total_ = 0;
};

/// One commit after another in one checkout, so that the build's own tool recompiles only what changed.
Tally run_user_command(Session& session, core::Question question) {
  std::vector<system::CommitNode> commits = session.git().first_parents(question.to, question.from);
  std::ranges::reverse(commits);
  std::string build = std::exchange(question.build, "");
  const auto latest = session.ask<core::Snapshot>("show", question);
  bool known = build.empty() ? !latest.build.empty()
                             : build == latest.build || std::ranges::count(latest.other_builds, build) > 0;
  if (build.empty()) build = latest.build;
  replay::CommandRunner runner(session.project().root, session.project().database, build, session.options().command);
  Progress progress;
  Tally tally{commits.size(), 0, 0, {}};
  for (std::size_t at = 0; at < commits.size(); ++at) {
    question.to = commits[at].id;
    question.build = known ? build : "";
    auto snapshot = session.ask<core::Snapshot>("show", question);
    std::erase_if(snapshot.unmeasured, [](const core::Unmeasured& unit) { return unit.lack == core::Lack::nothing; });
    const auto is_real = [](const core::Kernel& kernel) { return kernel.basis == core::Basis::measured; };
    // The last commit is the one that check --base will ask about.
    const bool needs_own_scripts = at + 1 == commits.size() && snapshot.carried_over;
    if (!known || needs_own_scripts || snapshot.sources.empty() || !snapshot.unmeasured.empty() ||
        !std::ranges::all_of(snapshot.kernels, is_real)) {
      const system::Outcome outcome = runner.run_at({question.to});
      ++tally.compiles;
      const auto after = session.ask<core::Snapshot>("show", question);
      known = !after.build.empty() && (build.empty() || after.build == build);
      if (outcome.status != 0 || after.sources.empty()) {
        tally.skipped.push_back({question.to, "",
                                 outcome.status != 0
                                     ? "the build fails: " + replay::first_error(outcome.out + outcome.err)
                                     : "the build compiled nothing through regblame"});
      } else {
        ++tally.measured;
      }
    }
    progress.show(at + 1, commits.size(), short_id(question.to));
  }
  return tally;
}

}  // namespace

Exit run_backfill(Session& session) {
  const Options& options = session.options();
  core::Question question = session.question(session.range(options.first));
  question.arch.clear();
  const bool replays = options.command.empty();
  const Tally tally = replays ? Replayer(session, question).run() : run_user_command(session, question);
  if (options.format == Format::json) {
    print_json({{"commits", tally.commits},
                {"compiles", tally.compiles},
                {"measured", tally.measured},
                {"skipped", Json::list(tally.skipped, [](const Skipped& entry) {
                   return Json::object(
                       {{"commit", entry.commit}, {"source", Json::known(entry.source)}, {"reason", entry.reason}});
                 })}});
    return fine;
  }
  for (const Skipped& entry : tally.skipped)
    say(fmt::format("skipped {}{}{}: {}", short_id(entry.commit), entry.source.empty() ? "" : " ", entry.source,
                    entry.reason),
        Tone::caution);
  say(fmt::format(
      "{}: {}{}", core::count_of(tally.commits, "commit"),
      tally.compiles == 0 ? "nothing left to compile" : core::count_of(tally.compiles, replays ? "compile" : "build"),
      replays && tally.measured > 0 ? ", with today's flags" : ""));
  return fine;
}

}  // namespace regblame::cli
