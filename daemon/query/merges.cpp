#include "daemon/query/merges.hpp"

#include <algorithm>

#include "analysis/history/merge_descent.hpp"
#include "analysis/names/name.hpp"

namespace regblame::daemon {

MergedSides::Side* MergedSides::side_of(const Commit& commit, const analysis::Timeline& line) {
  const std::size_t place = line.index_of(commit.id).value();
  const analysis::Revision& merge = line.revisions()[place];
  if (merge.second_parent.empty()) return nullptr;
  const std::string& first_parent = line.revisions().at(place + 1).commit;
  return &sides_.try_emplace(merge.commit, history_, merge.second_parent, first_parent, arch_).first->second;
}

void MergedSides::keep_few(const analysis::Attribution& next) {
  constexpr std::size_t most_sides = 16;
  if (sides_.size() > most_sides && next.commit && !sides_.contains(next.commit->id)) sides_.clear();
}

void MergedSides::add_brought_in(analysis::Attribution& attribution, const analysis::Timeline& line) {
  if (!attribution.merged_in) keep_few(attribution);
  Side* const side = attribution.commit && !attribution.merged_in ? side_of(*attribution.commit, line) : nullptr;
  if (side == nullptr) return;
  // Flags can come from any file.
  const Strings files = attribution.cause.kind == analysis::CauseKind::source ? attribution.cause.files : Strings{};
  const auto [entry, is_new] = side->changing.try_emplace(files);
  if (is_new) {
    const std::set<std::string> wanted(files.begin(), files.end());
    const auto is_wanted = [&](const analysis::PathChange& change) {
      return files.empty() || wanted.contains(change.path);
    };
    Strings commits;
    for (const analysis::Revision& revision : side->timeline.revisions()) {
      if (revision.changes && std::ranges::any_of(*revision.changes, is_wanted)) commits.push_back(revision.commit);
    }
    entry->second = TextList(std::move(commits));
  }
  analysis::set_brought_in(attribution, entry->second);
}

bool MergedSides::narrow(analysis::Finding& finding, const analysis::Timeline& line) {
  struct OnLine {
    analysis::Finding finding;
    const analysis::Timeline* line = nullptr;
  };
  const auto side_behind = [&](const OnLine& found) {
    const std::optional<Commit>& commit = found.finding.attribution.commit;
    return commit ? side_of(*commit, *found.line) : nullptr;
  };
  const auto in_merged_side = [&](const OnLine& found) -> std::optional<OnLine> {
    Side* const side = side_behind(found);
    const auto inner = side != nullptr ? same_change(*side, found.finding) : std::nullopt;
    if (!inner) return std::nullopt;
    return OnLine{*inner, &side->timeline};
  };
  keep_few(finding.attribution);
  auto [innermost, merge] = analysis::descend_into_merges(OnLine{finding, &line}, in_merged_side);
  if (!innermost.finding.attribution.commit || side_behind(innermost) != nullptr) return false;
  if (!merge) return true;
  finding.attribution = std::move(innermost.finding.attribution);
  finding.attribution.merged_in = merge->finding.attribution.commit;
  finding.attribution.good = merge->finding.attribution.good;
  finding.attribution.bad = merge->finding.attribution.bad;
  return true;
}

void MergedSides::narrow(analysis::LogPoint& point, const Kernel& before, const analysis::Timeline& line) {
  std::optional<analysis::Attribution> agreed;
  for (const Metric metric : main_metrics()) {
    if (value_of(before, metric) == value_of(point.kernel, metric)) continue;
    analysis::Finding change{metric, before, point.kernel, {}, analysis::Match::symbol, point.attribution};
    if (!narrow(change, line) || (agreed && agreed->commit->id != change.attribution.commit->id)) return;
    agreed = std::move(change.attribution);
  }
  if (!agreed) return;
  point.commit = agreed->commit.value();
  point.attribution = std::move(*agreed);
}

std::optional<analysis::Finding> MergedSides::same_change(Side& side, const analysis::Finding& finding) {
  const auto& tracks = side.timeline.tracks();
  const auto is_its_unit = [&](const analysis::Timeline::Track& track) {
    return track.source == finding.after.source && track.variant == finding.after.variant;
  };
  const auto track = static_cast<std::size_t>(std::ranges::find_if(tracks, is_its_unit) - tracks.begin());
  if (track == tracks.size()) return std::nullopt;
  side.timeline.expect_only({track});
  if (side.timeline.points(track).empty()) return std::nullopt;
  const auto value = [&](const Kernel& kernel) { return value_of(kernel, finding.metric); };
  const Kernels& kernels = side.lineage.kernels(track, 0);
  const Kernel* const same = analysis::KernelFinder(kernels).find(finding.after);
  if (same == nullptr) return std::nullopt;
  const analysis::Lineage::Node node{.track = track, .kernel = static_cast<std::size_t>(same - kernels.data())};
  auto inner = side.lineage.latest_change(node, finding.metric, value(finding.after) > value(finding.before));
  const bool is_the_same = inner && value(inner->before) == value(finding.before) &&
                           value(inner->after) == value(finding.after) &&
                           inner->attribution.cause.kind == finding.attribution.cause.kind;
  return is_the_same ? inner : std::nullopt;
}

}  // namespace regblame::daemon
