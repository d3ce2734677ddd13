#include "daemon/query/merges.hpp"

#include <algorithm>

#include "core/names/name.hpp"

namespace regblame::daemon {

MergeDescent::Side* MergeDescent::side_of(const core::Commit& commit, const core::Timeline& line) {
  const std::size_t state_index = line.index_of(commit.id).value();
  const core::State& merge = line.states()[state_index];
  if (merge.second_parent.empty()) return nullptr;
  const std::string& first_parent = line.states().at(state_index + 1).commit;
  constexpr std::size_t most_sides = 16;
  if (depth_ == 0 && sides_.size() > most_sides && !sides_.contains(merge.commit)) sides_.clear();
  return &sides_.try_emplace(merge.commit, history_, merge.second_parent, first_parent, arch_).first->second;
}

void MergeDescent::add_brought_in(core::Attribution& attribution, const core::Timeline& line) {
  Side* const side = attribution.commit && !attribution.merged_in ? side_of(*attribution.commit, line) : nullptr;
  if (side == nullptr) return;
  // Flags can come from any file.
  const core::Strings files =
      attribution.cause.kind == core::CauseKind::source ? attribution.cause.files : core::Strings{};
  const auto [entry, is_new] = side->changing.try_emplace(files);
  if (is_new) {
    const std::set<std::string> wanted(files.begin(), files.end());
    const auto is_wanted = [&](const core::PathChange& change) {
      return files.empty() || wanted.contains(change.path);
    };
    core::Strings commits;
    for (const core::State& state : side->timeline.states()) {
      if (state.changes && std::ranges::any_of(*state.changes, is_wanted)) commits.push_back(state.commit);
    }
    entry->second = core::TextList(std::move(commits));
  }
  core::set_brought_in(attribution, entry->second);
}

bool MergeDescent::narrow(core::Finding& finding, const core::Timeline& line) {
  core::Attribution& attribution = finding.attribution;
  if (!attribution.commit) return false;
  Side* const side = side_of(*attribution.commit, line);
  if (side == nullptr) return true;
  std::optional<core::Finding> inner = same_step(*side, finding);
  ++depth_;
  const bool is_narrowed = inner && narrow(*inner, side->timeline);
  --depth_;
  if (!is_narrowed) return false;
  inner->attribution.merged_in = attribution.commit;
  inner->attribution.good = attribution.good;
  inner->attribution.bad = attribution.bad;
  attribution = std::move(inner->attribution);
  return true;
}

void MergeDescent::narrow(core::LogPoint& point, const core::Kernel& before, const core::Timeline& line) {
  std::optional<core::Attribution> agreed;
  for (const core::Metric metric : core::metrics()) {
    if (value_of(before, metric) == value_of(point.kernel, metric)) continue;
    core::Finding step{metric, before, point.kernel, {}, core::Match::symbol, point.attribution};
    if (!narrow(step, line) || (agreed && agreed->commit->id != step.attribution.commit->id)) return;
    agreed = std::move(step.attribution);
  }
  if (!agreed) return;
  point.commit = agreed->commit.value();
  point.attribution = std::move(*agreed);
}

std::optional<core::Finding> MergeDescent::same_step(Side& side, const core::Finding& finding) {
  const auto& tracks = side.timeline.tracks();
  const auto is_its_unit = [&](const core::Timeline::Track& track) {
    return track.source == finding.after.source && track.variant == finding.after.variant;
  };
  const auto track = static_cast<std::size_t>(std::ranges::find_if(tracks, is_its_unit) - tracks.begin());
  if (track == tracks.size()) return std::nullopt;
  side.timeline.expect_only({track});
  if (side.timeline.points(track).empty()) return std::nullopt;
  const auto value = [&](const core::Kernel& kernel) { return value_of(kernel, finding.metric); };
  const core::Kernels& kernels = side.lineage.kernels(track, 0);
  const std::string signature = core::parse_name(finding.after.symbol).signature;
  const bool has_its_symbol = std::ranges::count(kernels, finding.after.symbol, &core::Kernel::symbol) > 0;
  for (std::size_t at = 0; at < kernels.size(); ++at) {
    const std::string& symbol = kernels[at].symbol;
    if (kernels[at].arch != finding.after.arch) continue;
    if (has_its_symbol ? symbol != finding.after.symbol : core::parse_name(symbol).signature != signature) continue;
    auto inner = side.lineage.latest_step({track, 0, at}, finding.metric, value(finding.after) > value(finding.before));
    if (inner && value(inner->before) == value(finding.before) && value(inner->after) == value(finding.after) &&
        inner->attribution.cause.kind == finding.attribution.cause.kind) {
      return inner;
    }
  }
  return std::nullopt;
}

}  // namespace regblame::daemon
