#include "engines/bisect/bisect.hpp"

#include <algorithm>

#include "analysis/names/name.hpp"
#include "analysis/vocabulary.hpp"
#include "engines/bisect/dependencies.hpp"
#include "engines/bisect/line_search.hpp"

namespace regblame::engines {
namespace {

std::string label_of(const std::string& commit) {
  return commit.empty() ? "the working tree" : commit.substr(0, 7);
}

analysis::Attribution attribution_of(const Culprit& culprit, const system::Git& git) {
  analysis::Attribution attribution;
  attribution.cause.kind = analysis::CauseKind::source;
  attribution.good = culprit.good;
  attribution.bad = culprit.bad;
  Strings commits = culprit.candidates;
  attribution.uncommitted = std::erase(commits, "") > 0;
  const auto described = [](const system::CommitDetails& details) {
    return Commit{details.id, details.author, details.date, details.subject};
  };
  analysis::set_candidates(attribution, commits);
  commits.resize(attribution.described.size());
  std::ranges::transform(git.details(commits), attribution.described.begin(), described);
  if (commits.size() == 1 && !attribution.uncommitted) attribution.commit = attribution.described.at(0);
  if (!culprit.merged_in.empty()) attribution.merged_in = described(git.details({culprit.merged_in}).at(0));
  return attribution;
}

}  // namespace

Bisector::Bisector(KernelTracker& tracker, const system::Git& git, replay::Version working, Metric metric)
    : tracker_(tracker), trials_(tracker.trials()), git_(git), metric_(metric), versions_{{"", std::move(working)}} {}

const replay::Version& Bisector::version_of(const std::string& commit) {
  return versions_.try_emplace(commit, replay::Version{commit}).first->second;
}

Kernels Bisector::kernels_at(const std::string& commit) {
  const Trial& trial = trials_.of(version_of(commit), label_of(commit));
  if (!trial.errors.empty())
    throw std::runtime_error(label_of(commit) + " does not compile with the recorded command:\n" +
                             trial.errors.substr(0, 1500));
  return tracker_.kernels_in(version_of(commit), label_of(commit));
}

void Bisector::let_cuts_stand_for(const std::optional<Ends>& recorded) {
  recorded_ = recorded;
  tracker_.cut_like(recorded);
}

std::optional<Kernel> Bisector::kernel_in(const replay::Version& version, const std::string& what) {
  if (recorded_) {
    const replay::Version cut = tracker_.cut_between(version);
    if (auto kernel = tracker_.in_cut(cut, *recorded_, what)) return kernel;
  }
  return tracker_.in_whole(version, what);
}

MetricValue Bisector::value_in(const replay::Version& version, const std::string& what) {
  const std::optional<Kernel> kernel = kernel_in(version, what);
  return kernel ? analysis::value_for(*kernel, metric_) : std::nullopt;
}

CommitOracle Bisector::oracle() {
  return {.value = [this](const std::string& commit) { return value_in(version_of(commit), label_of(commit)); },
          .reads = [this](const std::string& path) { return tracker_.files().contains(path); },
          .head = version_of("").commit};
}

/// People look at the main line, so a hunk from a merged side gets the number that its line has in the merge.
void Bisector::renumber(Bisection& result, const std::string& bad, const std::string& merge) {
  replay::Scratch& scratch = trials_.compiler().scratch();
  const auto text_at = [&](const std::string& commit, const std::string& path) {
    scratch.show(version_of(commit));
    return system::read_file_if_present(scratch.root() / path).value_or("");
  };
  std::map<std::string, std::vector<analysis::LineChange>> changes;
  analysis::HunkResult& lines = result.lines;
  for (auto* hunks : {&lines.hunks, &lines.needed, &lines.suspects, &lines.cleared}) {
    for (analysis::Hunk& hunk : *hunks) {
      if (!changes.contains(hunk.file))
        changes[hunk.file] = replay::line_changes(text_at(bad, hunk.file), text_at(merge, hunk.file));
      hunk.line = analysis::place_after(hunk.line, changes[hunk.file]);
    }
  }
}

/// Halves the dependency's own commits, with the project as it is in `outer`. Nothing if its pins make no such change.
std::optional<Ends> Bisector::ends_upstream(analysis::Upstream& upstream, const replay::Version& outer,
                                            std::int64_t target) {
  const auto version_at = [&](const std::string& commit) {
    return with_dependency_at(outer, git_, upstream.path, commit, tracker_.files());
  };
  const auto label = [&](const std::string& commit) { return upstream.path + " at " + label_of(commit); };
  const CommitOracle inner{
      .value = [&](const std::string& commit) { return value_in(version_at(commit), label(commit)); },
      .reads = [&](const std::string& path) { return tracker_.files().contains(upstream.path + "/" + path); },
      .head = upstream.to};
  if (inner.value(upstream.to) != target) return std::nullopt;
  if (const MetricValue start = inner.value(upstream.from); !start || *start >= target) return std::nullopt;

  const system::Git dependency = git_.in(git_.root() / upstream.path);
  const Culprit culprit = find_commit(dependency, upstream.from, upstream.to, target, inner);
  upstream.commit = attribution_of(culprit, dependency).commit;
  Ends ends{.good = version_at(culprit.good), .bad = version_at(culprit.bad), .before = {}, .after = {}};
  ends.before = kernel_in(ends.good, label(culprit.good)).value();
  ends.after = kernel_in(ends.bad, label(culprit.bad)).value();
  return ends;
}

/// A cut is trusted for the change that was recorded. For any other, the whole unit must agree.
bool Bisector::is_confirmed(const Ends& ends) {
  if (!recorded_) return true;
  const auto agrees = [&](const replay::Version& version, const Kernel& kernel, const Kernel& recorded) {
    return !metrics_differ(kernel, recorded) ||
           replay::has_metrics_of(tracker_.kernels_in(version, "the whole unit"), kernel);
  };
  return agrees(ends.good, ends.before, recorded_->before) && agrees(ends.bad, ends.after, recorded_->after);
}

void Bisector::add_lines(Bisection& result, const Ends& ends) {
  FoundLines found = find_lines(tracker_, ends, metric_);
  result.lines = std::move(found.lines);
  result.finding.attribution.cause.files = std::move(found.files);
}

std::optional<Bisection> Bisector::conclude(const Culprit& culprit, const Kernel& current) {
  Ends ends{.good = version_of(culprit.good), .bad = version_of(culprit.bad), .before = {}, .after = {}};
  ends.before = kernel_in(ends.good, label_of(culprit.good)).value();
  ends.after = kernel_in(ends.bad, label_of(culprit.bad)).value();
  if (!is_confirmed(ends)) return std::nullopt;
  const auto pairs = analysis::pair_kernels({&ends.before, 1}, {&ends.after, 1}, tracker_.hints());
  Bisection result{.finding = {.metric = analysis::metric_for(ends.after, metric_),
                               .before = ends.before,
                               .after = ends.after,
                               .current = current,
                               .match = pairs.empty() ? analysis::Match::renamed : pairs[0].match,
                               .attribution = attribution_of(culprit, git_)},
                   .lines = {},
                   .remarks = {}};
  if (!culprit.complete) return result;
  if (culprit.candidates.size() > 1)
    result.remarks.emplace_back("the commits in between do not compile, or lack the kernel");

  const std::int64_t target = analysis::value_for(ends.after, metric_).value_or(0);
  try {
    for (analysis::Upstream upstream : moved_submodules(git_, culprit.good, culprit.bad, tracker_.files())) {
      std::optional<Ends> inner = ends_upstream(upstream, ends.good, target);
      if (!inner) inner = ends_upstream(upstream, ends.bad, target);
      if (!inner || !is_confirmed(*inner)) continue;
      result.upstream = upstream;
      add_lines(result, *inner);
      return result;
    }
  } catch (const replay::OutOfCompiles&) {
    return result;
  }
  add_lines(result, ends);
  if (!culprit.merged_in.empty()) renumber(result, culprit.bad, culprit.merged_in);
  return result;
}

/// Needs no compile of the whole unit. A cut keeps one instance whatever the host code launches, so it is no guide to
/// the commits between two names.
std::optional<Bisection> Bisector::run_on_cut(const Ends& recorded, const std::string& good, const std::string& bad) {
  Kernels all = trials_.compiler().unit().kernels;
  std::erase_if(all, [&](const Kernel& kernel) { return kernel.arch != trials_.arch(); });
  const bool keeps_its_name =
      analysis::parse_name(recorded.before.symbol).readable == analysis::parse_name(recorded.after.symbol).readable;
  const bool is_worth_it =
      (all.size() >= replay::kernels_worth_a_cut && keeps_its_name) || is_one_change(git_, good, bad, oracle());
  if (!is_worth_it || !tracker_.begin(all, recorded.after) || !tracker_.cut(recorded)) return std::nullopt;
  if (!keeps_its_name) tracker_.add_form({recorded.before}, recorded.before);
  let_cuts_stand_for(recorded);
  const Culprit culprit =
      find_commit(git_, good, bad, analysis::value_for(recorded.after, metric_).value_or(0), oracle());
  return conclude(culprit, recorded.after);
}

std::optional<Bisection> Bisector::run(const Kernel& kernel, std::optional<std::string> good, const std::string& bad,
                                       const Kernel* former) {
  let_cuts_stand_for(std::nullopt);
  if (good && former != nullptr) {
    const Ends recorded{.good = version_of(*good), .bad = version_of(bad), .before = *former, .after = kernel};
    if (auto result = run_on_cut(recorded, *good, bad)) return result;
    let_cuts_stand_for(std::nullopt);
  }
  if (good) trials_.make_ready({version_of(bad), version_of(*good)}, "both ends");
  const std::optional<Kernel> current = tracker_.begin(kernels_at(bad), kernel);
  const MetricValue target = current ? analysis::value_for(*current, metric_) : std::nullopt;
  if (!target) return std::nullopt;
  if (!good) good = find_lower(git_, bad, *target, oracle());
  if (!good) return std::nullopt;
  const Kernels oldest = kernels_at(*good);
  // History may have followed it through more changes than one comparison can.
  if (former != nullptr && !oracle().value(*good)) tracker_.add_form(oldest, *former);
  if (const MetricValue start = oracle().value(*good); !start || *start >= *target) return std::nullopt;
  return conclude(find_commit(git_, *good, bad, *target, oracle()), *current);
}

std::optional<Bisection> Bisector::through_fetched(const analysis::Finding& finding) {
  let_cuts_stand_for(std::nullopt);
  const analysis::Attribution& known = finding.attribution;
  Strings commits(known.candidates.items().rbegin(), known.candidates.items().rend());
  if (known.bad.empty()) commits.emplace_back();
  const std::vector<PinMove> moves = pin_moves(git_, commits, known.cause.generated.items());
  if (moves.empty()) return std::nullopt;
  for (const std::string& entry : trials_.compiler().unit().measurement.generated.items())
    tracker_.add_files({std::string(generated_path(entry))});

  analysis::Upstream upstream{
      .path = moves.front().upstream.path, .from = moves.front().upstream.from, .to = moves.back().upstream.to};
  const replay::Version& outer = version_of(known.bad);
  const replay::Version newest = with_dependency_at(outer, git_, upstream.path, upstream.to, tracker_.files());
  if (!tracker_.begin(tracker_.kernels_in(newest, upstream.path), finding.after)) return std::nullopt;
  const std::optional<Ends> ends =
      ends_upstream(upstream, outer, analysis::value_for(finding.after, metric_).value_or(0));
  if (!ends) return std::nullopt;

  // Of several moves, the first whose pin holds the upstream commit.
  const system::Git dependency = git_.in(git_.root() / upstream.path);
  Strings movers;
  for (const PinMove& move : moves) {
    if (!upstream.commit) {
      movers.insert(movers.begin(), move.commit);
    } else if (dependency.attempt({"merge-base", "--is-ancestor", upstream.commit->id, move.upstream.to}).status == 0) {
      movers = {move.commit};
      upstream.from = move.upstream.from;
      upstream.to = move.upstream.to;
      break;
    }
  }
  Bisection result{.finding = finding, .lines = {}, .remarks = {}, .upstream = upstream};
  result.finding.before = ends->before;
  result.finding.after = ends->after;
  result.finding.attribution =
      attribution_of({.good = known.good, .bad = known.bad, .candidates = movers, .merged_in = ""}, git_);
  add_lines(result, *ends);
  return result;
}

analysis::Attribution Bisector::added_by(const Kernel& kernel, const std::string& good, const std::string& bad) {
  let_cuts_stand_for(std::nullopt);
  if (!tracker_.begin(kernels_at(bad), kernel)) throw std::runtime_error("recompiling does not give that kernel");
  CommitOracle presence = oracle();
  presence.value = [&](const std::string& commit) -> MetricValue {
    if (tracker_.in_whole(version_of(commit), label_of(commit))) return 1;
    const std::string& errors = trials_.of(version_of(commit), label_of(commit)).errors;
    return errors.empty() || errors.ends_with(" is not there") ? MetricValue(0) : std::nullopt;
  };
  if (presence.value(good) != 0) throw std::runtime_error("no source line added it");
  return attribution_of(find_commit(git_, good, bad, 1, presence), git_);
}

}  // namespace regblame::engines
