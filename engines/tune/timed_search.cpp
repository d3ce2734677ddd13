#include "engines/tune/timed_search.hpp"

#include <fmt/format.h>

#include "analysis/names/name.hpp"
#include "engines/tune/hot_kernels.hpp"
#include "output/text/wording.hpp"

namespace regblame::engines {
namespace {

using analysis::Cure;
using analysis::Times;

constexpr std::size_t baseline_runs = 3;
constexpr std::size_t runs_for_a_round = 2;
constexpr std::size_t final_runs = 5;

/// Nanoseconds, by signature.
using TimeSample = std::map<std::string, double>;
/// By the number of its group.
using Choice = std::map<std::size_t, Cure>;

std::set<std::pair<std::string, std::int64_t>> shapes_in(const analysis::Run& run) {
  std::set<std::pair<std::string, std::int64_t>> shapes;
  for (const analysis::RunKernel& kernel : run.kernels) {
    for (const Launch& launch : kernel.launches)
      shapes.emplace(analysis::parse_name(kernel.symbol).signature, launch.threads);
  }
  return shapes;
}

std::map<std::string, Launch> totals_in(const analysis::Run& run) {
  std::map<std::string, Launch> totals;
  for (const analysis::RunKernel& kernel : run.kernels) {
    Launch& total = totals[analysis::parse_name(kernel.symbol).signature];
    total = total_of({total, total_of(kernel.launches)});
  }
  return totals;
}

class TimedSearch {
 public:
  TimedSearch(TestBench& bench, const analysis::Run& first, const std::string& pattern,
              const std::function<void(const std::string&)>& announce)
      : bench_(bench),
        announce_(announce),
        hot_(hot_kernels(bench.session(), first, pattern)),
        first_totals_(totals_in(first)),
        shapes_(shapes_in(first)),
        result_{.gpu = first.gpu} {}

  analysis::Timing run() {
    // The first run was a warm-up.
    announce_("timing it as it is");
    for (std::size_t number = 0; number < baseline_runs; ++number)
      baseline_.push_back(sample_of_baseline(bench_.run_program()));
    bench_.keep();
    for (std::size_t round = 0;; ++round) {
      Choice choice;
      for (std::size_t group = 0; group < hot_.groups.size(); ++group) {
        if (round < hot_.groups[group].candidates.size()) choice[group] = hot_.groups[group].candidates[round];
      }
      if (choice.empty()) break;
      announce_(fmt::format("round {}: {}", round + 1, count_of(choice.size(), "candidate")));
      try_together(choice);
    }
    // What does not hold up beside the baseline goes, and the rest is timed once more.
    while (!best_.empty() && !holds_up()) {
    }
    return result();
  }

 private:
  /// Each kernel's time is for as many launches as the first run had, so that a solver's extra step is not held against
  /// it.
  TimeSample sample_of(const analysis::Run& run) const {
    TimeSample sample;
    for (const auto& [signature, total] : totals_in(run)) {
      const std::int64_t count = first_totals_.contains(signature) ? first_totals_.at(signature).count : total.count;
      sample[signature] =
          static_cast<double>(total.nanoseconds) / static_cast<double>(total.count) * static_cast<double>(count);
    }
    return sample;
  }

  TimeSample sample_of_baseline(const ProgramRun& ran) const {
    if (!ran.failure.empty()) throw std::runtime_error("with no change, " + ran.failure);
    if (shapes_in(ran.run) != shapes_)
      throw std::runtime_error(
          "the program launches other kernels from one run to the next, so its times cannot be compared");
    return sample_of(ran.run);
  }

  /// With no kernels, the time of all.
  static Times times_of(const std::vector<TimeSample>& samples, const Kernels& kernels) {
    std::set<std::string> signatures;
    for (const Kernel& kernel : kernels) signatures.insert(analysis::parse_name(kernel.symbol).signature);
    Times times;
    for (const TimeSample& sample : samples) {
      double& sum = times.emplace_back(0);
      for (const auto& [signature, time] : sample) sum += kernels.empty() || signatures.contains(signature) ? time : 0;
    }
    return times;
  }

  std::vector<analysis::TextEdit> edits_for(const Choice& choice) const {
    std::vector<analysis::TextEdit> edits;
    for (const auto& [group, cure] : choice) {
      const auto own = analysis::edits_for(cure, hot_.groups[group].kernels.front(), hot_.texts);
      if (own) std::ranges::copy(*own, std::back_inserter(edits));
    }
    return edits;
  }

  Changes changes_for(const Choice& choice) const {
    Changes changes{.texts = analysis::with_edits(hot_.texts, edits_for(choice))};
    for (const auto& [group, cure] : choice) {
      for (const Kernel& kernel : hot_.groups[group].kernels) {
        changes.sources.insert(kernel.source);
        if (!cure.flag.empty()) changes.flags[kernel.source] = cure.flag;
      }
    }
    return changes;
  }

  // These two return what went wrong, or nothing.
  std::string build(const Choice& choice) {
    try {
      bench_.rebuild(changes_for(choice));
    } catch (const BuildFailure&) {
      return "the build fails";
    }
    return {};
  }

  std::string add_sample(std::vector<TimeSample>& samples) {
    const ProgramRun ran = bench_.run_program();
    if (!ran.failure.empty()) return ran.failure.substr(0, ran.failure.find(';'));
    if (shapes_in(ran.run) != shapes_) return "the program launches other kernels";
    samples.push_back(sample_of(ran.run));
    return {};
  }

  void drop(std::size_t group, const Cure& cure, const std::string& reason) {
    result_.dropped.push_back(fmt::format("{} for {}: {}", analysis::text_of(cure),
                                          output::brief_name(hot_.groups[group].kernels.front()), reason));
  }

  /// Where something goes wrong, the halves are tried apart until it is known whose fault that is.
  void try_together(const Choice& choice) {
    std::vector<TimeSample> samples;
    std::string failure = build(choice);
    while (failure.empty() && samples.size() < runs_for_a_round) failure = add_sample(samples);
    if (!failure.empty() && choice.size() == 1) return drop(choice.begin()->first, choice.begin()->second, failure);
    if (!failure.empty()) {
      const auto middle = std::next(choice.begin(), std::ssize(choice) / 2);
      try_together({choice.begin(), middle});
      return try_together({middle, choice.end()});
    }
    for (const auto& [group, cure] : choice) {
      const Times before = times_of(baseline_, hot_.groups[group].kernels);
      const Times after = times_of(samples, hot_.groups[group].kernels);
      // Two runs only choose; the final ones decide.
      constexpr double least_promise = 0.015;
      if (analysis::saving(before, after) <= std::max(best_saving_[group], least_promise)) continue;
      best_[group] = cure;
      best_saving_[group] = analysis::saving(before, after);
    }
  }

  /// Runs the best candidates in turn with the baseline. Returns whether all of them stay.
  bool holds_up() {
    announce_("timing the best in turn with the baseline");
    baseline_.clear();
    final_.clear();
    std::string failure = build(best_);
    while (baseline_.size() < final_runs) {
      baseline_.push_back(sample_of_baseline(bench_.run_kept()));
      if (failure.empty()) failure = add_sample(final_);
    }
    const std::size_t count = best_.size();
    for (const auto& [group, cure] : Choice(best_)) {
      const Kernels& kernels = hot_.groups[group].kernels;
      if (failure.empty() && analysis::is_gain(times_of(baseline_, kernels), times_of(final_, kernels))) continue;
      drop(group, cure,
           failure.empty() ? "its gain is within the spread of the times" : "in the final build, " + failure);
      best_.erase(group);
    }
    return best_.size() == count;
  }

  analysis::Timing result() {
    if (best_.empty()) final_.clear();
    for (std::size_t group = 0; group < hot_.groups.size(); ++group) {
      for (const Kernel& kernel : hot_.groups[group].kernels) {
        result_.kernels.push_back({.kernel = kernel,
                                   .cure = best_.contains(group) ? std::optional(best_.at(group)) : std::nullopt,
                                   .before = times_of(baseline_, {kernel}),
                                   .after = times_of(final_, {kernel})});
      }
    }
    result_.total_before = times_of(baseline_, {});
    result_.total_after = times_of(final_, {});
    result_.builds = bench_.builds();
    result_.edits = edits_for(best_);
    result_.texts = hot_.texts;
    result_.flags = changes_for(best_).flags;
    return result_;
  }

  TestBench& bench_;
  const std::function<void(const std::string&)>& announce_;
  HotKernels hot_;
  std::map<std::string, Launch> first_totals_;
  std::set<std::pair<std::string, std::int64_t>> shapes_;
  std::vector<TimeSample> baseline_;
  std::vector<TimeSample> final_;
  Choice best_;
  std::map<std::size_t, double> best_saving_;
  analysis::Timing result_;
};

}  // namespace

analysis::Timing tune_by_time(TestBench& bench, const ProgramRun& first, const std::string& pattern,
                              const std::function<void(const std::string&)>& announce) {
  return TimedSearch(bench, first.run, pattern, announce).run();
}

}  // namespace regblame::engines
