#include "engines/bisect/bisect.hpp"

#include <algorithm>

#include "analysis/names/name.hpp"
#include "analysis/vocabulary.hpp"
#include "engines/bisect/dependencies.hpp"
#include "engines/bisect/line_search.hpp"
#include "replay/kernel_code.hpp"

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

std::string does_not_compile(const std::string& commit, const replay::Evaluation& evaluation) {
  return label_of(commit) + " does not compile with the recorded command:\n" + evaluation.trial.errors.substr(0, 1500);
}

Bisector::Bisector(const SearchedUnit& unit, const system::Git& git, replay::Version working)
    : unit_(unit), tracker_(unit.tracker), git_(git), versions_{{"", std::move(working)}} {}

const replay::Version& Bisector::version_of(const std::string& commit) {
  return versions_.try_emplace(commit, replay::Version{commit}).first->second;
}

Strings Bisector::commits() const {
  Strings compiled;
  for (const auto& [commit, version] : versions_) {
    if (!commit.empty() && unit_.evaluator.knows(version, tracker_.variation())) compiled.push_back(commit);
  }
  return compiled;
}

replay::Evaluation Bisector::evaluate(const std::string& commit) {
  return tracker_.evaluate(version_of(commit), label_of(commit));
}

MetricValue Bisector::value_in(const Reduction& reduction, const replay::Version& version, const std::string& what) {
  const std::optional<Kernel> kernel = kernel_in(unit_, reduction, version, what);
  return kernel ? analysis::value_for(*kernel, unit_.metric) : std::nullopt;
}

CommitOracle Bisector::oracle(const Reduction& reduction) {
  return {.value = [this, &reduction](
                       const std::string& commit) { return value_in(reduction, version_of(commit), label_of(commit)); },
          .reads = [this](const std::string& path) { return tracker_.files().contains(path); },
          .head = version_of("").commit};
}

/// Halves the dependency's own commits, with the project as it is in `outer`. Nothing if its pins make no such change.
std::optional<Ends> Bisector::ends_upstream(const Reduction& reduction, analysis::Upstream& upstream,
                                            const replay::Version& outer, std::int64_t target) {
  const auto version_at = [&](const std::string& commit) {
    return with_dependency_at(outer, git_, upstream.path, commit, tracker_.files());
  };
  const auto label = [&](const std::string& commit) { return upstream.path + " at " + label_of(commit); };
  const CommitOracle inner{
      .value = [&](const std::string& commit) { return value_in(reduction, version_at(commit), label(commit)); },
      .reads = [&](const std::string& path) { return tracker_.files().contains(upstream.path + "/" + path); },
      .head = upstream.to};
  if (inner.value(upstream.to) != target) return std::nullopt;
  if (const MetricValue start = inner.value(upstream.from); !start || *start >= target) return std::nullopt;

  const system::Git dependency = git_.in(git_.root() / upstream.path);
  const Culprit culprit = find_commit(dependency, upstream.from, upstream.to, target, inner);
  upstream.commit = attribution_of(culprit, dependency).commit;
  Ends ends{.good = version_at(culprit.good), .bad = version_at(culprit.bad)};
  ends.before = kernel_in(unit_, reduction, ends.good, label(culprit.good)).value();
  ends.after = kernel_in(unit_, reduction, ends.bad, label(culprit.bad)).value();
  return ends;
}

/// A reduced source is trusted for the change that was recorded. For any other, the whole unit must agree.
bool Bisector::is_confirmed(const Reduction& reduction, const Ends& ends) {
  if (!reduction.recorded) return true;
  const auto agrees = [&](const replay::Version& version, const Kernel& kernel, const Kernel& recorded) {
    return !metrics_differ(kernel, recorded) ||
           replay::has_metrics_of(tracker_.evaluate(version, "the whole unit").kernels, kernel);
  };
  return agrees(ends.good, ends.before, reduction.recorded->before) &&
         agrees(ends.bad, ends.after, reduction.recorded->after);
}

/// People look at the main line, so a line from a merged side gets the number that it has in the `merge`.
void Bisector::add_lines(const Reduction& reduction, Bisection& result, const Ends& ends, const std::string& merge) {
  FoundLines found = find_lines(unit_, reduction, ends);
  analysis::HunkResult& lines = result.lines = std::move(found.lines);
  result.finding.attribution.cause.files = std::move(found.files);

  const auto shown_as = [&](const SourceLine& line) -> SourceLine {
    if (merge.empty()) return line;
    const auto text_in = [&](const replay::Version& version) {
      return unit_.evaluator.read(version, {line.file}).texts[line.file].value_or("");
    };
    const auto changes = replay::line_changes(text_in(ends.bad), text_in(version_of(merge)));
    return {line.file, static_cast<std::int64_t>(analysis::place_after(static_cast<std::size_t>(line.line), changes))};
  };
  for (auto* hunks : {&lines.hunks, &lines.needed, &lines.suspects, &lines.cleared}) {
    for (analysis::Hunk& hunk : *hunks)
      hunk.line = static_cast<std::size_t>(shown_as({hunk.file, static_cast<std::int64_t>(hunk.line)}).line);
  }
  if (!found.code) return;
  found.code->shown_as = shown_as;
  lines.why = analysis::why_of(*found.code, replay::may_be_noise(ends.before, ends.after, unit_.metric));
}

std::optional<Bisection> Bisector::conclude(const Reduction& reduction, const Culprit& culprit, const Kernel& current) {
  Ends ends{.good = version_of(culprit.good), .bad = version_of(culprit.bad)};
  ends.before = kernel_in(unit_, reduction, ends.good, label_of(culprit.good)).value();
  ends.after = kernel_in(unit_, reduction, ends.bad, label_of(culprit.bad)).value();
  if (!is_confirmed(reduction, ends)) return std::nullopt;
  const auto pairs = analysis::pair_kernels({&ends.before, 1}, {&ends.after, 1}, tracker_.hints());
  Bisection result{.finding = {.metric = analysis::metric_for(ends.after, unit_.metric),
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

  const std::int64_t target = analysis::value_for(ends.after, unit_.metric).value_or(0);
  try {
    for (analysis::Upstream upstream : moved_submodules(git_, culprit.good, culprit.bad, tracker_.files())) {
      std::optional<Ends> inner = ends_upstream(reduction, upstream, ends.good, target);
      if (!inner) inner = ends_upstream(reduction, upstream, ends.bad, target);
      if (!inner || !is_confirmed(reduction, *inner)) continue;
      result.upstream = upstream;
      add_lines(reduction, result, *inner);
      return result;
    }
  } catch (const replay::OutOfCompiles&) {
    return result;
  }
  add_lines(reduction, result, ends, culprit.merged_in);
  return result;
}

/// Needs no compile of the whole unit. A reduced source keeps one instance whatever the host code launches, so it is no
/// guide to the commits between two names.
std::optional<Bisection> Bisector::search_reduced(const Reduction& whole, const analysis::Finding& finding) {
  const std::string& good = finding.attribution.good;
  const std::string& bad = finding.attribution.bad;
  const Ends recorded{
      .good = version_of(good), .bad = version_of(bad), .before = finding.before, .after = finding.after};
  Kernels all = unit_.evaluator.unit().kernels;
  std::erase_if(all, [&](const Kernel& kernel) { return kernel.arch != tracker_.variation().arch; });
  const bool keeps_its_name =
      analysis::parse_name(recorded.before.symbol).readable == analysis::parse_name(recorded.after.symbol).readable;
  const bool is_worth_it =
      (all.size() >= replay::kernels_worth_reducing && keeps_its_name) || is_one_change(git_, good, bad, oracle(whole));
  if (!is_worth_it || !tracker_.begin(all, recorded.after) || !reduced_ends(unit_, whole, recorded))
    return std::nullopt;
  if (!keeps_its_name) tracker_.add_form({recorded.before}, recorded.before);
  const Reduction reduction = reduced_between(unit_, whole, recorded);
  const std::int64_t target = analysis::value_for(recorded.after, unit_.metric).value_or(0);
  return conclude(reduction, find_commit(git_, good, bad, target, oracle(reduction)), recorded.after);
}

/// `former` is what history says that the kernel was at `good`.
BisectOutcome Bisector::search_whole(const Reduction& whole, const Kernel& kernel, std::optional<std::string> good,
                                     const std::string& bad, const Kernel* former) {
  if (good) unit_.evaluator.evaluate_all({version_of(bad), version_of(*good)}, tracker_.variation(), "both ends");
  const replay::Evaluation newest = evaluate(bad);
  if (!newest.compiles()) return {.problem = does_not_compile(bad, newest)};
  const std::optional<Kernel> current = tracker_.begin(newest.kernels, kernel);
  const MetricValue target = current ? analysis::value_for(*current, unit_.metric) : std::nullopt;
  if (!target) return {};

  const CommitOracle by_compiling = oracle(whole);
  if (!good) good = find_lower(git_, bad, *target, by_compiling);
  if (!good) return {};
  const replay::Evaluation oldest = evaluate(*good);
  if (!oldest.compiles()) return {.problem = does_not_compile(*good, oldest)};
  // History may have followed it through more changes than one comparison can.
  if (former != nullptr && !by_compiling.value(*good)) tracker_.add_form(oldest.kernels, *former);
  if (const MetricValue start = by_compiling.value(*good); !start || *start >= *target) return {};
  return {.found = conclude(whole, find_commit(git_, *good, bad, *target, by_compiling), *current)};
}

BisectOutcome Bisector::from_finding(const analysis::Finding& finding, std::vector<ChangedKernel> companions) {
  const Reduction whole{.companions = std::move(companions)};
  if (std::optional<Bisection> found = search_reduced(whole, finding)) return {.found = std::move(found)};
  return search_whole(whole, finding.after, finding.attribution.good, finding.attribution.bad, &finding.before);
}

std::optional<Bisection> Bisector::through_fetched(const analysis::Finding& finding,
                                                   std::vector<ChangedKernel> companions) {
  const Reduction reduction{.companions = std::move(companions)};
  const analysis::Attribution& known = finding.attribution;
  Strings commits(known.candidates.items().rbegin(), known.candidates.items().rend());
  if (known.bad.empty()) commits.emplace_back();
  const std::vector<PinMove> moves = pin_moves(git_, commits, known.cause.generated.items());
  if (moves.empty()) return std::nullopt;
  for (const std::string& entry : unit_.evaluator.unit().measurement.generated.items())
    tracker_.add_files({std::string(generated_path(entry))});

  analysis::Upstream upstream{
      .path = moves.front().upstream.path, .from = moves.front().upstream.from, .to = moves.back().upstream.to};
  const replay::Version& outer = version_of(known.bad);
  const replay::Version newest = with_dependency_at(outer, git_, upstream.path, upstream.to, tracker_.files());
  if (!tracker_.begin(tracker_.evaluate(newest, upstream.path).kernels, finding.after)) return std::nullopt;
  const std::optional<Ends> ends =
      ends_upstream(reduction, upstream, outer, analysis::value_for(finding.after, unit_.metric).value_or(0));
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
  add_lines(reduction, result, *ends);
  return result;
}

std::string Bisector::find_who_added(analysis::NewKernel& added) {
  const std::string good = added.added_by.good;
  const std::string bad = added.added_by.bad;
  const replay::Evaluation newest = evaluate(bad);
  if (!newest.compiles()) return does_not_compile(bad, newest);
  if (!tracker_.begin(newest.kernels, added.kernel)) return "recompiling does not give that kernel";
  const Reduction whole;
  CommitOracle presence = oracle(whole);
  presence.value = [&](const std::string& commit) -> MetricValue {
    const replay::Evaluation evaluation = evaluate(commit);
    if (!evaluation.compiles() && !evaluation.lacks_source) return std::nullopt;
    return tracker_.find(evaluation.kernels) ? 1 : 0;
  };
  if (presence.value(good) != 0) return "no source line added it";
  added.added_by = attribution_of(find_commit(git_, good, bad, 1, presence), git_);
  return {};
}

}  // namespace regblame::engines
