// The questions about kernels: show, diff, log and blame.

#include "daemon/query/answers.hpp"

#include <algorithm>

#include "analysis/history/attempts.hpp"
#include "analysis/names/name.hpp"
#include "analysis/vocabulary.hpp"
#include "daemon/query/generated_inputs.hpp"
#include "daemon/query/launches.hpp"
#include "daemon/query/merges.hpp"

namespace regblame::daemon {
namespace {

using analysis::Lineage;
using SymbolTest = std::function<bool(const std::string&)>;

/// A pattern that demangles each symbol once.
SymbolTest symbol_test(const std::string& text) {
  if (text.empty()) return [](const std::string&) { return true; };
  return [pattern = analysis::Pattern(text),
          known = std::unordered_map<std::string, bool>()](const std::string& symbol) mutable {
    const auto [entry, is_new] = known.try_emplace(symbol);
    if (is_new) entry->second = pattern.matches(symbol);
    return entry->second;
  };
}

template <class Item>
void keep_source(std::vector<Item>& items, const protocol::Scope& scope) {
  std::erase_if(items, [&](const Item& item) { return !source_matches(scope.source, item.source); });
}

std::vector<std::size_t> tracks_with(History& history, const analysis::Timeline& timeline, const protocol::Scope& scope,
                                     const SymbolTest& wanted) {
  std::vector<std::size_t> tracks;
  if (timeline.tracks().empty()) return tracks;
  const auto sources = history.query_store().reader().sources_with(wanted);
  for (std::size_t track = 0; track < timeline.tracks().size(); ++track) {
    const std::string& source = timeline.tracks()[track].source;
    if (sources.contains(source) && source_matches(scope.source, source)) tracks.push_back(track);
  }
  timeline.expect_only(tracks);
  return tracks;
}

/// A kernel that never rose is steady only if it is measured now, and was followed as far as history goes.
void add_unrisen(analysis::Blame& blame, Lineage& lineage, const Lineage::Node& node, bool is_measured_now,
                 bool was_asked_for) {
  const Kernel& kernel = lineage.kernel(node);
  const Lineage::Node first = lineage.first_of(node);
  const analysis::Point* const without = lineage.last_without(first);
  if (lineage.is_undecided(first)) {
    ++blame.undecided;
    if (std::ranges::count(blame.unmeasured, kernel.source, &Unknown::source) == 0)
      blame.unmeasured.push_back({kernel.source, analysis::too_many_to_pair, UnknownKind::not_reported});
  } else if (!is_measured_now) {
    ++blame.undecided;
  } else if (without != nullptr &&
             (was_asked_for || lineage.point(first).measurement == lineage.point(node).measurement)) {
    blame.added.push_back({.kernel = kernel,
                           .since = lineage.timeline().revisions()[without->newest].commit,
                           .added_by = lineage.timeline().attribute(*without, lineage.point(first), kernel.arch)});
  } else {
    blame.steady.push_back(kernel);
  }
}

/// Whether the lines that bisect found are as it found them, in a commit or with none in the working tree.
bool lines_hold_at(History& history, const analysis::Proven& proven, const std::string& commit) {
  return analysis::lines_hold(proven, [&](const std::string& path) -> std::optional<std::string> {
    if (commit.empty()) return system::read_regular_file(history.workspace().root() / path);
    const auto file = history.files(commit).find(path);
    return file == history.files(commit).end() ? std::nullopt : history.workspace().git().blob(path, file->second);
  });
}

/// An increase that only bisect measured, and whose lines are gone. What keeps the kernel up came later.
bool was_undone_since(History& history, const analysis::Finding& finding, const std::string& tip) {
  const Measurement* const after = history.query_store().measurement(finding.after.measurement);
  if (after == nullptr || after->origin != Origin::replayed || !finding.attribution.commit ||
      finding.after.measurement == finding.current.measurement)
    return false;
  return std::ranges::any_of(history.contents().annotations.proven, [&](const analysis::Proven& proven) {
    return proven.commit == finding.attribution.commit->id && proven.source == finding.after.source &&
           proven.change_key == Digest{} && !proven.upstream && !proven.lines.hunks.empty() &&
           !lines_hold_at(history, proven, tip);
  });
}

analysis::Attribution attribution_until_now(Lineage& lineage, const Lineage::Node& node,
                                            const analysis::Finding& finding) {
  for (const analysis::Point& point : lineage.timeline().points(node.track)) {
    if (point.measurement != nullptr && point.measurement->identity == finding.before.measurement)
      return lineage.timeline().attribute(point, lineage.point(node), finding.after.arch);
  }
  return finding.attribution;
}

void add_findings(analysis::Blame& blame, History& history, const protocol::FindBlame& question) {
  const analysis::Timeline timeline = history.timeline(question.range.to, question.range.from);
  const SymbolTest wanted = symbol_test(question.scope.pattern);
  MergedSides merged_sides(history, question.scope.arch);
  const std::size_t first_added = blame.added.size();
  const Measurement* first = nullptr;
  for (const std::size_t track : tracks_with(history, timeline, question.scope, wanted)) {
    if (timeline.points(track).empty()) continue;
    Lineage lineage = history.lineage(timeline, question.scope.arch);  // one at a time keeps memory small
    const bool is_measured_now =
        std::ranges::count(blame.unmeasured, timeline.tracks()[track].source, &Unknown::source) == 0;
    for (const analysis::Point& point : timeline.points(track)) {
      if (point.measurement == nullptr) continue;
      if (first == nullptr) first = point.measurement;
      const bool is_a_later_version = point.measurement != timeline.points(track).front().measurement;
      blame.has_history = blame.has_history || is_a_later_version || point.measurement->head != first->head;
    }
    const auto latest_increase = [&](const Lineage::Node& node, Metric metric) {
      std::optional<analysis::Finding> finding = lineage.latest_increase(node, metric);
      if (!finding) return finding;
      merged_sides.narrow(*finding, timeline);
      merged_sides.add_brought_in(finding->attribution, timeline);
      if (was_undone_since(history, *finding, question.range.to))
        finding->attribution = attribution_until_now(lineage, node, *finding);
      return finding;
    };
    const Kernels& kernels = lineage.kernels(track, 0);
    for (std::size_t at = 0; at < kernels.size(); ++at) {
      if (!wanted(kernels[at].symbol)) continue;
      if (auto finding = latest_increase({track, 0, at}, question.metric)) {
        blame.findings.push_back(std::move(*finding));
      } else {
        add_unrisen(blame, lineage, {track, 0, at}, is_measured_now, !question.scope.pattern.empty());
      }
      for (const Metric other : {metric::spill_bytes, metric::stack_bytes}) {
        if (!question.with_other_metrics || analysis::value_for(kernels[at], other).value_or(0) <= 0) continue;
        if (auto finding = latest_increase({track, 0, at}, other)) blame.other_findings.push_back(std::move(*finding));
      }
    }
  }
  for (analysis::NewKernel& added : std::span(blame.added).subspan(first_added))
    merged_sides.add_brought_in(added.added_by, timeline);
}

void add_series(analysis::KernelLog& log, History& history, const protocol::Log& question) {
  const analysis::Timeline timeline = history.timeline(question.range.to, question.range.from);
  Lineage lineage = history.lineage(timeline, question.scope.arch);
  const SymbolTest wanted = symbol_test(question.scope.pattern);
  const std::size_t first = log.series.size();
  std::ranges::move(lineage.series(tracks_with(history, timeline, question.scope, wanted),
                                   [&](const Kernel& kernel) { return wanted(kernel.symbol); }),
                    std::back_inserter(log.series));
  if (!question.range.from.empty()) log.boundary = timeline.revisions().back().commit;

  // By commit, so that each merged side is walked once.
  std::multimap<std::string, std::pair<analysis::LogPoint*, const Kernel*>> changes;
  for (analysis::Series& series : std::span(log.series).subspan(first)) {
    for (std::size_t at = 1; at < series.points.size(); ++at)
      changes.emplace(series.points[at].commit.id, std::pair(&series.points[at], &series.points[at - 1].kernel));
  }
  MergedSides merged_sides(history, question.scope.arch);
  for (const auto& [commit, change] : changes) {
    merged_sides.narrow(*change.first, *change.second, timeline);
    merged_sides.add_brought_in(change.first->attribution, timeline);
  }
  for (analysis::Series& series : std::span(log.series).subspan(first)) {
    if (series.added_by) merged_sides.add_brought_in(*series.added_by, timeline);
  }
}

/// Without those that name a commit which this clone lacks.
std::vector<analysis::Proven> proven_here(History& history) {
  std::vector<analysis::Proven> proven = history.contents().annotations.proven;
  Strings ids;
  for (const analysis::Proven& one : proven) {
    if (!one.merged_in.empty()) ids.push_back(one.commit);
  }
  const std::set<std::string> known = history.workspace().git().known_commits(ids);
  std::erase_if(proven,
                [&](const analysis::Proven& one) { return !one.merged_in.empty() && !known.contains(one.commit); });
  return proven;
}

void keep_named(analysis::Blame& blame, const analysis::Pattern& pattern) {
  const auto is_other_kernel = [&](const Kernel& kernel) { return !pattern.names(kernel.symbol); };
  if (std::ranges::all_of(blame.findings, is_other_kernel, &analysis::Finding::current) &&
      std::ranges::all_of(blame.added, is_other_kernel, &analysis::NewKernel::kernel) &&
      std::ranges::all_of(blame.steady, is_other_kernel))
    return;
  for (auto* findings : {&blame.findings, &blame.other_findings})
    std::erase_if(*findings, [&](const analysis::Finding& finding) { return is_other_kernel(finding.current); });
  std::erase_if(blame.added, [&](const analysis::NewKernel& added) { return is_other_kernel(added.kernel); });
  std::erase_if(blame.steady, is_other_kernel);
}

/// Applies the pattern and the source, and counts what is left before it drops the unchanged.
void keep_asked_changes(analysis::Comparison& comparison, const protocol::Scope& scope, bool with_unchanged) {
  const std::string& pattern = scope.pattern;
  for (auto* units : {&comparison.unmeasured_before, &comparison.unmeasured_after}) keep_source(*units, scope);
  std::erase_if(comparison.changes,
                [&](const analysis::Change& change) { return !source_matches(scope.source, change.latest().source); });
  const SymbolTest wanted = symbol_test(pattern);
  std::erase_if(comparison.changes, [&](const analysis::Change& change) {
    return !(change.before && wanted(change.before->symbol)) && !(change.after && wanted(change.after->symbol));
  });
  analysis::Pattern(pattern).keep_named(comparison.changes,
                                        [](const analysis::Change& change) { return change.latest().symbol; });
  comparison.compared = comparison.changes.size();
  if (!with_unchanged)
    std::erase_if(comparison.changes,
                  [](const analysis::Change& change) { return change.status == analysis::ChangeStatus::same; });
}

}  // namespace

analysis::Snapshot answer(History& whole, const protocol::Show& question) {
  History history = whole.for_architectures(question.scope.arch);
  analysis::TreeView view = history.view(question.commit);
  const std::vector<Unknown> outdated = doubt_generated_inputs(history, question.commit, view);
  analysis::Snapshot snapshot = analysis::snapshot_of(view, history.loader(question.scope.arch));
  for (const Unknown& unit : outdated) {
    std::erase_if(snapshot.unsure,
                  [&](const Unknown& other) { return other.source == unit.source && other.variant == unit.variant; });
    snapshot.unsure.push_back(unit);
  }
  const SymbolTest wanted = symbol_test(question.scope.pattern);
  std::erase_if(snapshot.kernels, [&](const Kernel& kernel) { return !wanted(kernel.symbol); });
  keep_source(snapshot.kernels, question.scope);
  keep_source(snapshot.unmeasured, question.scope);
  keep_source(snapshot.unsure, question.scope);
  std::erase_if(snapshot.sources,
                [&](const std::string& source) { return !source_matches(question.scope.source, source); });
  analysis::Pattern(question.scope.pattern).keep_named(snapshot.kernels, &Kernel::symbol);
  if (question.with_launches) Launches(history).add_to(snapshot.kernels, question.commit);
  std::set<Digest> listed;
  for (const Kernel& kernel : snapshot.kernels) {
    const Measurement* const m = question.with_measurements && listed.insert(kernel.measurement).second
                                     ? history.query_store().measurement(kernel.measurement)
                                     : nullptr;
    if (m != nullptr) snapshot.measurements.push_back(*m);
  }
  snapshot.build = history.index().build();
  const Strings& continued = history.index().scope().earlier_directories;
  std::ranges::copy_if(history.builds(), std::back_inserter(snapshot.other_builds), [&](const std::string& name) {
    return name != snapshot.build && !std::ranges::binary_search(continued, name);
  });
  return snapshot;
}

analysis::Comparison answer(History& whole, const protocol::Diff& question) {
  History history = whole.for_architectures(question.scope.arch);
  analysis::ComparisonContext context{.load = history.loader(question.scope.arch),
                                      .hints = history.hints(question.range.from, question.range.to)};
  analysis::TreeView before;
  if (!question.range.from.empty()) {
    before = history.view(question.range.from);
    for (const analysis::PathChange& change : history.changes(question.range.from, question.range.to))
      context.changed.push_back(change.path);
  }
  const analysis::TreeView after = history.view(question.range.to);
  analysis::Comparison comparison = question.to_previous ? analysis::compare_attempts(history.index(), after, context)
                                                         : analysis::compare(before, after, context);
  comparison.build = history.index().build();
  keep_asked_changes(comparison, question.scope, question.with_unchanged);
  Launches(history).add_to(comparison, question.range);
  return comparison;
}

analysis::Attempts answer(History& whole, const protocol::DiffAttempts& question) {
  History history = whole.for_architectures(question.scope.arch);
  const analysis::ComparisonContext context{.load = history.loader(question.scope.arch),
                                            .hints = history.hints(question.base, "")};
  std::vector<analysis::Attempt> attempts =
      analysis::attempts_against(history.index(), history.view(question.base), question.head, context);
  Launches launches(history);
  for (analysis::Attempt& attempt : attempts) {
    keep_asked_changes(attempt.comparison, question.scope, true);
    // The sources of an attempt are gone, so the base's launches are used for it.
    for (analysis::Change& change : attempt.comparison.changes) {
      if (!change.before || !change.after) continue;
      launches.add_to(*change.before, question.base);
      change.after->in_source = change.before->in_source;
    }
  }
  std::erase_if(attempts, [](const analysis::Attempt& attempt) {
    return attempt.comparison.changes.empty() && attempt.comparison.unmeasured_before.empty();
  });
  return {.build = history.index().build(), .attempts = std::move(attempts)};
}

analysis::KernelLog answer(History& history, const protocol::Log& question) {
  analysis::KernelLog found{history.index().build(), {}, ""};
  for (History& part : history.by_architecture(question.scope.arch)) add_series(found, part, question);
  analysis::Pattern(question.scope.pattern).keep_named(found.series, [](const analysis::Series& series) {
    return series.latest.symbol;
  });
  const std::vector<analysis::Proven> proven = proven_here(history);
  const auto holds = std::bind_front(lines_hold_at, std::ref(history));
  std::vector<Commit*> commits;
  Launches launches(history);
  for (analysis::Series& series : found.series) {
    if (question.with_launches) launches.add_to(series.latest, question.range.to);
    for (std::size_t at = 1; at < series.points.size(); ++at) {
      analysis::LogPoint& point = series.points[at];
      analysis::add_proven(point.attribution, series.points[at - 1].kernel, point.kernel, std::nullopt, proven, holds);
      if (point.attribution.commit) point.commit = *point.attribution.commit;
    }
    if (series.added_by) collect_commits(*series.added_by, commits);
    for (analysis::LogPoint& point : series.points) {
      commits.push_back(&point.commit);
      collect_commits(point.attribution, commits);
    }
  }
  history.describe(commits);
  return found;
}

analysis::Blame answer(History& history, const protocol::FindBlame& question) {
  analysis::Blame found;
  found.build = history.index().build();
  found.unmeasured = analysis::unmeasured_of(history.for_architectures(question.scope.arch).view(question.range.to));
  keep_source(found.unmeasured, question.scope);
  for (History& part : history.by_architecture(question.scope.arch)) add_findings(found, part, question);
  if (!question.scope.pattern.empty()) keep_named(found, analysis::Pattern(question.scope.pattern));
  const std::vector<analysis::Proven> proven = proven_here(history);
  const auto holds = std::bind_front(lines_hold_at, std::ref(history));
  std::vector<Commit*> commits;
  for (auto* findings : {&found.findings, &found.other_findings}) {
    for (analysis::Finding& finding : *findings) {
      analysis::add_proven(finding.attribution, finding.before, finding.after, finding.metric, proven, holds);
      collect_commits(finding.attribution, commits);
    }
  }
  Launches(history).add_to(found, question.range.to);
  for (analysis::NewKernel& added : found.added) collect_commits(added.added_by, commits);
  history.describe(commits);
  return found;
}

}  // namespace regblame::daemon
