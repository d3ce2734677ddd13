#include "analysis/history/lineage.hpp"

#include <algorithm>
#include <utility>

#include "analysis/vocabulary.hpp"
#include "model/suffixes.hpp"

namespace regblame::analysis {
namespace {

Attribution without_suspects(Attribution attribution) {
  attribution.commit.reset();
  attribution.uncommitted = false;
  attribution.local_setting = true;
  set_candidates(attribution, {});
  return attribution;
}

}  // namespace

const Kernels& Lineage::kernels(std::size_t track, std::size_t point) {
  const auto [entry, is_new] = kernels_.try_emplace({track, point});
  const Measurement* measurement = timeline_->points(track)[point].measurement;
  if (is_new && measurement != nullptr)
    entry->second = described(load_(*measurement), *measurement, timeline_->tracks()[track].variant, false);
  return entry->second;
}

Lineage::PointChange& Lineage::change_at(const PointKey& key) {
  const auto [entry, is_new] = changes_.try_emplace(key);
  PointChange& made = entry->second;
  if (!is_new) return made;
  const auto [track, point] = key;
  const std::vector<Point>& points = timeline_->points(track);
  const Kernels& newer = kernels(track, point);
  const Kernels& older = kernels(track, point + 1);
  std::vector<bool> taken(older.size());
  const Pairing pairing = pairing_of(older, newer, hints_(points[point + 1].newest, points[point].oldest));
  made.undecided.insert(pairing.undecided_after.begin(), pairing.undecided_after.end());
  for (const KernelPair& pair : pairing.pairs) {
    made.links[pair.after] = {{track, point + 1, pair.before}, pair.match};
    taken[pair.before] = true;
  }
  for (std::size_t at = 0; at < newer.size(); ++at) {
    if (!made.links.contains(at)) made.added.push_back(at);
  }
  for (std::size_t at = 0; at < older.size(); ++at) {
    if (!taken[at]) made.removed.push_back(at);
  }
  return made;
}

/// Looks for a change's new kernels among those that other units lost in the same stretch of history.
void Lineage::search_elsewhere(const PointKey& key) {
  const std::size_t newer = timeline_->points(key.first)[key.second].oldest;
  const std::size_t older = timeline_->points(key.first)[key.second + 1].newest;
  std::vector<Node> lost;
  std::vector<Node> gained;
  std::size_t widest_newer = newer;
  std::size_t widest_older = older;
  for (std::size_t track = 0; track < timeline_->tracks().size() && newer < older; ++track) {
    const std::vector<Point>& points = timeline_->points(track);
    const auto first = std::ranges::upper_bound(points, newer, {}, &Point::newest) - points.begin();
    for (auto point = static_cast<std::size_t>(std::max<std::ptrdiff_t>(first, 1) - 1);
         point + 1 < points.size() && points[point].oldest < older; ++point) {
      if (points[point + 1].newest <= newer || points[point + 1].newest == points[point].newest) continue;
      const PointChange& other = change_at({track, point});
      for (const std::size_t kernel : other.removed) lost.push_back({track, point + 1, kernel});
      for (const std::size_t kernel : other.added) gained.push_back({track, point, kernel});
      if (other.removed.empty()) continue;
      widest_newer = std::min(widest_newer, points[point].oldest);
      widest_older = std::max(widest_older, points[point + 1].newest);
    }
  }
  const auto kernels_at = [&](const std::vector<Node>& nodes) {
    Kernels found;
    for (const Node& node : nodes) found.push_back(kernel(node));
    return found;
  };
  if (lost.empty()) return;
  const Pairing pairing = pairing_of(kernels_at(lost), kernels_at(gained), hints_(widest_older, widest_newer));
  for (const std::size_t place : pairing.undecided_after) {
    if (PointKey(gained[place].track, gained[place].point) == key)
      change_at(key).undecided.insert(gained[place].kernel);
  }
  for (const KernelPair& pair : pairing.pairs) {
    const Node& from = lost[pair.before];
    const Node& to = gained[pair.after];
    // Within a unit the pairing has had its say; and history must lead backwards.
    if (PointKey(to.track, to.point) != key || from.track == to.track || point(from).newest <= point(to).oldest)
      continue;
    change_at(key).links[to.kernel] = {from, pair.match};
  }
}

std::optional<Lineage::Link> Lineage::previous(const Node& node) {
  if (node.point + 1 >= timeline_->points(node.track).size()) return std::nullopt;
  const PointKey key(node.track, node.point);
  PointChange& current = change_at(key);
  if (!current.links.contains(node.kernel) && !std::exchange(current.searched_elsewhere, true)) search_elsewhere(key);
  const auto link = current.links.find(node.kernel);
  return link == current.links.end() ? std::nullopt : std::optional(link->second);
}

std::optional<Finding> Lineage::latest_change(const Node& node, Metric asked, bool upward) {
  const Metric metric = metric_for(kernel(node), asked);
  Node newer = node;
  for (std::optional<Link> link; (link = previous(newer)); newer = link->node) {
    const Kernel& before = kernel(link->node);
    const Kernel& after = kernel(newer);
    const MetricValue from = value_of(before, metric);
    const MetricValue to = value_of(after, metric);
    if (point(newer).is_remeasured || !from || !to || from == to || (to > from) != upward) continue;
    return Finding{metric,       before,      after,
                   kernel(node), link->match, timeline_->attribute(point(link->node), point(newer), after.arch)};
  }
  return std::nullopt;
}

Lineage::Node Lineage::first_of(Node node) {
  while (const std::optional<Link> link = previous(node)) node = link->node;
  return node;
}

bool Lineage::is_undecided(const Node& first) {
  return last_without(first) != nullptr && change_at({first.track, first.point}).undecided.contains(first.kernel);
}

const Point* Lineage::last_without(const Node& first) const {
  const std::vector<Point>& points = timeline_->points(first.track);
  if (first.point + 1 >= points.size()) return nullptr;
  const Point& without = points[first.point + 1];
  if (without.measurement != nullptr || without.newest == 0) return &without;
  // Where its file came, it may have come with it out of a source that went and was never measured.
  const auto is_measured_there = [&](const std::string& path) {
    for (std::size_t track = 0; track < timeline_->tracks().size(); ++track) {
      if (timeline_->tracks()[track].source != path) continue;
      const auto is_older = [&](const Point& point) {
        return point.measurement != nullptr && point.oldest >= without.newest;
      };
      if (std::ranges::any_of(timeline_->points(track), is_older)) return true;
    }
    return false;
  };
  const std::string_view suffix = extension(timeline_->tracks()[first.track].source);
  const std::shared_ptr<const PathChanges>& changes = timeline_->revisions()[without.newest - 1].changes;
  const bool may_have_moved = changes && std::ranges::any_of(*changes, [&](const PathChange& change) {
                                return change.after.empty() &&
                                       (extension(change.path) == suffix || is_gpu_source(change.path)) &&
                                       !is_measured_there(change.path);
                              });
  return may_have_moved ? nullptr : &without;
}

Series Lineage::series_from(Node node, std::set<Node>& visited, const std::function<bool(const Kernel&)>& wanted,
                            bool& is_wanted) {
  Series found{kernel(node), node.point > 0, {}};
  while (true) {
    visited.insert(node);
    is_wanted = is_wanted || wanted(kernel(node));
    const std::optional<Link> link = previous(node);
    if (!link || metrics_differ(kernel(link->node), kernel(node))) {
      LogPoint& entry = found.points.emplace_back();
      entry.kernel = kernel(node);
      entry.commit.id =
          timeline_->revisions()[timeline_->first_seen(point(node), link ? &point(link->node) : nullptr)].commit;
      if (!link) break;
      entry.match = link->match;
      entry.attribution = timeline_->attribute(point(link->node), point(node), entry.kernel.arch);
      // No commit made such a change. It is listed so that the next one starts from the metrics that it was compared
      // with.
      if (point(node).is_remeasured) entry.attribution = without_suspects(entry.attribution);
      if (entry.attribution.commit) entry.commit = *entry.attribution.commit;
    }
    if (key_of(kernel(link->node)) != key_of(kernel(node))) found.former.push_back(kernel(link->node));
    node = link->node;
  }
  if (const Point* const without = last_without(node); without != nullptr && !is_undecided(node))
    found.added_by = timeline_->attribute(*without, point(node), kernel(node).arch);
  std::ranges::reverse(found.points);
  return found;
}

std::vector<Series> Lineage::series(const std::vector<std::size_t>& tracks,
                                    const std::function<bool(const Kernel&)>& wanted) {
  // Newest first, so that a kernel's life is entered at its end.
  std::vector<std::tuple<std::size_t, std::size_t, std::size_t>> starts;
  for (const std::size_t track : tracks) {
    const std::vector<Point>& points = timeline_->points(track);
    for (std::size_t point = 0; point < points.size(); ++point) starts.emplace_back(points[point].newest, track, point);
  }
  std::ranges::sort(starts);
  std::vector<Series> all;
  std::set<Node> visited;
  for (const auto& [place, track, point] : starts) {
    for (std::size_t at = 0; at < kernels(track, point).size(); ++at) {
      if (visited.contains({track, point, at})) continue;
      bool is_wanted = false;
      Series found = series_from({track, point, at}, visited, wanted, is_wanted);
      if (is_wanted) all.push_back(std::move(found));
    }
  }
  return all;
}

}  // namespace regblame::analysis
