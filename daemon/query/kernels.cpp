#include "daemon/query/kernels.hpp"

#include <algorithm>

#include "core/names/name.hpp"

namespace regblame::daemon {
namespace {

using core::Lineage;

/// A pattern that demangles each symbol once.
std::function<bool(const std::string&)> symbol_test(const std::string& text) {
  return [pattern = core::Pattern(text),
          known = std::unordered_map<std::string, bool>()](const std::string& symbol) mutable {
    const auto [entry, is_new] = known.try_emplace(symbol);
    if (is_new) entry->second = pattern.matches(symbol);
    return entry->second;
  };
}

std::vector<std::size_t> tracks_with(History& history, const core::Timeline& timeline,
                                     const std::function<bool(const std::string&)>& wanted) {
  std::vector<std::size_t> tracks;
  if (timeline.tracks().empty()) return tracks;
  const auto sources = history.archive().with_store([&](storage::Store& store) { return store.sources_with(wanted); });
  for (std::size_t track = 0; track < timeline.tracks().size(); ++track) {
    if (sources.contains(timeline.tracks()[track].source)) tracks.push_back(track);
  }
  timeline.expect_only(tracks);
  return tracks;
}

/// Goes into the merged side of a blamed merge, where that side is measured and shows the very same step.
class MergeDescent {
 public:
  MergeDescent(History& history, std::string arch) : history_(history), arch_(std::move(arch)) {}

  /// Whether the finding now names an ordinary commit. A range, or another merge, says no more than this merge does.
  bool narrow(core::Finding& finding, const core::Timeline& line) {
    core::Attribution& attribution = finding.attribution;
    if (!attribution.commit) return false;
    const auto merge = std::ranges::find(line.states(), attribution.commit->id, &core::State::commit);
    if (merge->second_parent.empty()) return true;
    Side& side = side_of(merge->second_parent, (merge + 1)->commit);
    std::optional<core::Finding> inner = same_step(side, finding);
    if (!inner || !narrow(*inner, side.timeline)) return false;
    inner->attribution.merged_in = attribution.commit;
    std::tie(inner->attribution.good, inner->attribution.bad) = std::tie(attribution.good, attribution.bad);
    attribution = std::move(inner->attribution);
    return true;
  }

 private:
  struct Side {
    Side(History& history, const std::string& tip, const std::string& stop, const std::string& arch)
        : timeline(history.timeline(tip, stop)), lineage(history.lineage(timeline, arch)) {}
    core::Timeline timeline;
    Lineage lineage;
  };

  Side& side_of(const std::string& tip, const std::string& stop) {
    return sides_.try_emplace(tip + stop, history_, tip, stop, arch_).first->second;
  }

  static std::optional<core::Finding> same_step(Side& side, const core::Finding& finding) {
    const auto& tracks = side.timeline.tracks();
    const auto track = static_cast<std::size_t>(std::ranges::find_if(tracks,
                                                                     [&](const auto& t) {
                                                                       return t.source == finding.after.source &&
                                                                              t.variant == finding.after.variant;
                                                                     }) -
                                                tracks.begin());
    if (track == tracks.size() || side.timeline.points(track).empty()) return std::nullopt;
    const core::Kernels& kernels = side.lineage.kernels(track, 0);
    const std::string signature = core::parse_name(finding.after.symbol).signature;
    for (std::size_t at = 0; at < kernels.size(); ++at) {
      if (kernels[at].arch != finding.after.arch || core::parse_name(kernels[at].symbol).signature != signature)
        continue;
      auto inner = side.lineage.latest_increase({track, 0, at}, finding.metric);
      const auto same = [&](const core::Kernel& one, const core::Kernel& other) {
        return value_of(one, finding.metric) == value_of(other, finding.metric);
      };
      if (inner && same(inner->before, finding.before) && same(inner->after, finding.after) &&
          inner->attribution.cause.kind == finding.attribution.cause.kind) {
        return inner;
      }
    }
    return std::nullopt;
  }

  History& history_;
  std::string arch_;
  std::map<std::string, Side> sides_;
};

}  // namespace

core::Snapshot show(History& history, const core::Question& question) {
  core::Snapshot snapshot = core::snapshot_of(history.view(question.to), history.loader(question.arch));
  const auto wanted = symbol_test(question.pattern);
  if (!question.pattern.empty())
    std::erase_if(snapshot.kernels, [&](const core::Kernel& kernel) { return !wanted(kernel.symbol); });
  snapshot.build = history.index().build();
  std::ranges::remove_copy(history.builds(), std::back_inserter(snapshot.other_builds), snapshot.build);
  return snapshot;
}

core::Comparison diff(History& history, const core::Question& question) {
  core::Strings changed;
  core::TreeView before;
  if (!question.from.empty()) {
    before = history.view(question.from);
    for (const core::PathChange& change : history.changes(question.from, question.to)) changed.push_back(change.path);
  }
  const core::TreeView after = history.view(question.to);
  core::Comparison comparison =
      core::compare(before, after, changed, history.loader(question.arch), history.hints(question.from, question.to));
  comparison.build = history.index().build();
  const auto wanted = symbol_test(question.pattern);
  std::erase_if(comparison.changes, [&](const core::Change& change) {
    return !question.pattern.empty() && !(change.before && wanted(change.before->symbol)) &&
           !(change.after && wanted(change.after->symbol));
  });
  comparison.compared = comparison.changes.size();
  if (!question.with_unchanged)
    std::erase_if(comparison.changes,
                  [](const core::Change& change) { return change.status == core::ChangeStatus::same; });
  return comparison;
}

core::KernelLog log(History& history, const core::Question& question) {
  const core::Timeline timeline = history.timeline(question.to, question.from);
  Lineage lineage = history.lineage(timeline, question.arch);
  const auto wanted = symbol_test(question.pattern);
  core::KernelLog found{history.index().build(),
                        lineage.series(tracks_with(history, timeline, wanted),
                                       [&](const core::Kernel& kernel) { return wanted(kernel.symbol); }),
                        question.from.empty() ? "" : timeline.states().back().commit};
  std::vector<core::Commit*> commits;
  for (core::Series& series : found.series) {
    for (core::LogPoint& point : series.points) {
      commits.push_back(&point.commit);
      collect_commits(point.attribution, commits);
    }
  }
  history.describe(commits);
  return found;
}

core::Blame blame(History& history, const core::Question& question) {
  const core::Timeline timeline = history.timeline(question.to, question.from);
  const auto wanted = symbol_test(question.pattern);
  core::Blame found{history.index().build(), {}, {}, core::unmeasured_of(history.view(question.to))};
  MergeDescent descent(history, question.arch);
  for (const std::size_t track : tracks_with(history, timeline, wanted)) {
    if (timeline.points(track).empty()) continue;
    Lineage lineage = history.lineage(timeline, question.arch);  // one at a time keeps memory small
    const core::Kernels& kernels = lineage.kernels(track, 0);
    for (std::size_t at = 0; at < kernels.size(); ++at) {
      if (!wanted(kernels[at].symbol)) continue;
      if (auto finding = lineage.latest_increase({track, 0, at}, question.metric)) {
        descent.narrow(found.findings.emplace_back(std::move(*finding)), timeline);
      } else {
        found.steady.push_back(kernels[at]);
      }
    }
  }
  std::vector<core::Commit*> commits;
  for (core::Finding& finding : found.findings) collect_commits(finding.attribution, commits);
  history.describe(commits);
  return found;
}

}  // namespace regblame::daemon
