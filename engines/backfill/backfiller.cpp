#include "engines/backfill/backfiller.hpp"

#include <algorithm>
#include <mutex>
#include <thread>
#include <utility>

#include <fmt/format.h>

#include "analysis/names/name.hpp"
#include "output/format/progress.hpp"
#include "output/format/terminal.hpp"
#include "output/text/wording.hpp"
#include "replay/record.hpp"
#include "replay/reduced_source.hpp"
#include "system/workers.hpp"

namespace regblame::engines {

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
  Replayer(Session& session, const BackfillRequest& request)
      : session_(session),
        request_(request),
        question_{scope_of_every_arch(session), request.range},
        pattern_(request.pattern),
        pool_(session.project().root) {}

  Tally run() {
    protocol::Scope scope = question_.scope;
    scope.pattern = pattern_;
    units_ = session_.ask(protocol::Replayable{scope});
    if (units_.empty() && !pattern_.empty()) session_.fail_unreplayable(pattern_);
    // An old version may include other headers, and only its compile shows which commits differ in those.
    for (bool is_first = true;; is_first = false) {
      auto found = session_.ask(question_);
      Session::require_history(found.build);
      question_.scope.build = found.build;
      tally_.commits = found.commits;
      std::erase_if(found.gaps, [&](const analysis::Gap& gap) {
        return !tried_.emplace(gap.commit, gap.source, gap.variant).second;
      });
      if (!pattern_.empty()) found.gaps = gaps_for_kernels(found.gaps);
      // What only this shard's compiles have brought to light is this shard's.
      if (is_first) std::erase_if(found.gaps, [&](const analysis::Gap& gap) { return !is_in_shard(gap); });
      std::erase_if(found.gaps, [&](const analysis::Gap& gap) { return is_skipped(gap); });
      // A repeat will most likely be served by the compile before it.
      const auto repeats =
          std::ranges::stable_partition(found.gaps, [](const analysis::Gap& gap) { return !gap.is_repeat; });
      const std::span<const analysis::Gap> to_compile(found.gaps.begin(), repeats.begin());
      if (is_first) plan(to_compile);
      if (found.gaps.empty() || request_.is_dry_run) return tally_;
      total_ += to_compile.size();
      progress_.show(done_, total_, "");
      system::run_jobs(found.gaps.size(), request_.jobs, [&](std::size_t number) { fill(found.gaps[number]); });
    }
  }

 private:
  /// By what it is and not by its place in the list, which depends on what this machine has measured.
  bool is_in_shard(const analysis::Gap& gap) const {
    return digest_of(gap.commit + gap.source).low % request_.shards == request_.shard;
  }

  const ReplayableUnit* unit_of(const analysis::Gap& gap) const {
    const auto unit = std::ranges::find_if(units_, [&](const ReplayableUnit& u) {
      return u.measurement.source == gap.source && (gap.variant.empty() || u.variant == gap.variant);
    });
    return unit == units_.end() ? nullptr : &*unit;
  }

  /// Notes why, if it is.
  bool is_skipped(const analysis::Gap& gap) {
    const ReplayableUnit* const unit = unit_of(gap);
    const std::string reason =
        unit == nullptr ? "no command for it was recorded on this machine" : unit->measurement.problem;
    if (!reason.empty()) tally_.skipped.push_back({gap.commit, gap.source, reason});
    return !reason.empty();
  }

  void plan(std::span<const analysis::Gap> gaps) {
    std::int64_t milliseconds = 0;
    std::int64_t timed = 0;
    for (const analysis::Gap& gap : gaps) {
      ++tally_.planned[gap.source];
      milliseconds += gap.milliseconds;
      timed += gap.milliseconds > 0 ? 1 : 0;
    }
    const std::size_t workers = std::min<std::size_t>(
        request_.jobs > 0 ? request_.jobs : std::max(std::thread::hardware_concurrency(), 1U), gaps.size());
    if (timed > 0)
      tally_.estimated_seconds =
          milliseconds / timed * std::ssize(gaps) / static_cast<std::int64_t>(workers) / 1000 + 1;
    constexpr std::size_t worth_a_warning = 50;
    if (request_.is_dry_run) {
      tally_.compiles = gaps.size();
    } else if (gaps.size() >= worth_a_warning) {
      note(
          fmt::format("{} compiles{}. The newest commits come first, and Ctrl-C keeps what is done; --kernel and "
                      "--source narrow it",
                      gaps.size(), tally_.estimated_seconds ? ", " + estimate_text(*tally_.estimated_seconds) : ""));
    }
  }

  /// Of a run of revisions that differ only in other kernels' code, the two ends are enough.
  std::vector<analysis::Gap> gaps_for_kernels(const std::vector<analysis::Gap>& all) {
    std::set<std::tuple<std::string, std::string, std::string>> wanted;
    const analysis::Pattern pattern(pattern_);
    for (const ReplayableUnit& unit : units_) {
      std::vector<analysis::Gap> gaps;
      std::ranges::copy_if(all, std::back_inserter(gaps), [&](const analysis::Gap& gap) {
        return gap.source == unit.measurement.source && gap.variant == unit.variant;
      });
      Kernels kernels = unit.kernels;
      std::erase_if(kernels, [&](const Kernel& kernel) {
        return !pattern.matches(kernel.symbol) || kernel.arch != unit.kernels.front().arch;
      });
      pattern.keep_named(kernels, &Kernel::symbol);
      replay::Evaluator evaluator(pool_, unit);
      const replay::Version today =
          replay::working_version(session_.project().root, session_.head(), unit.measurement.inputs.items());
      const bool can_spare = !request_.is_dry_run && gaps.size() > 3 && !kernels.empty() &&
                             replay::reduced_if_faithful(evaluator, today, kernels).is_reduced;
      std::vector<std::optional<Digest>> codes(gaps.size());
      for (std::size_t at = 0; can_spare && at < gaps.size(); ++at)
        codes[at] = replay::digest_of_code(evaluator, {gaps[at].commit}, kernels);
      for (std::size_t at = 0; at < gaps.size(); ++at) {
        if (at > 0 && at + 1 < gaps.size() && codes[at] && codes[at] == codes[at - 1] && codes[at] == codes[at + 1]) {
          ++tally_.spared;
        } else {
          wanted.emplace(gaps[at].commit, gaps[at].source, gaps[at].variant);
        }
      }
    }
    std::vector<analysis::Gap> in_order = all;
    std::erase_if(in_order, [&](const analysis::Gap& gap) {
      return !wanted.contains({gap.commit, gap.source, gap.variant});
    });
    return in_order;
  }

  void fill(const analysis::Gap& gap) {
    const ReplayableUnit& unit = *unit_of(gap);
    const replay::Evaluation evaluation =
        replay::Evaluator(pool_, unit).evaluate({gap.commit}, {.uses_compiler_cache = true});
    const Record record = replay::record_of_replay(unit, gap.commit, evaluation);
    const bool compiled = evaluation.was_compiled;

    const std::scoped_lock lock(mutex_);
    session_.ask(protocol::AddReplay{question_.scope, record});
    tally_.compiles += compiled ? 1 : 0;
    if (record.measurement.commit_only) {
      tally_.skipped.push_back({gap.commit, gap.source, record.measurement.problem});
    } else {
      ++tally_.measured;
    }
    if (compiled && gap.is_repeat) ++total_;
    if (!compiled && !gap.is_repeat) --total_;
    if (compiled) progress_.show(++done_, total_, short_id(gap.commit) + " " + gap.source);
  }

  Session& session_;
  const BackfillRequest& request_;
  protocol::FindGaps question_;
  std::string pattern_;
  std::vector<ReplayableUnit> units_;
  std::set<std::tuple<std::string, std::string, std::string>> tried_;
  std::mutex mutex_;
  replay::CompilePool pool_;
  Progress progress_;
  Tally tally_;
  std::size_t done_ = 0;
  std::size_t total_ = 0;
};

}  // namespace

std::string estimate_text(std::int64_t seconds) {
  if (seconds < 120) return fmt::format("about {} s", seconds);
  if (seconds < 7200) return fmt::format("about {} min", seconds / 60);
  return fmt::format("about {:.1f} h", static_cast<double>(seconds) / 3600);
}

Tally backfill_by_replay(Session& session, const BackfillRequest& request) {
  return Replayer(session, request).run();
}

}  // namespace regblame::engines
