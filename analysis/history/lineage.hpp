#pragma once
// Following kernels back along a timeline, through renames and from one file to another.

#include "analysis/history/comparison.hpp"
#include "analysis/history/timeline.hpp"

namespace regblame::analysis {

/// The hints for pairing the kernels of an older revision with those of a newer one.
using HintSource = std::function<PairingHints(std::size_t older, std::size_t newer)>;

class Lineage {
 public:
  /// One kernel at one point of one track.
  struct Node {
    std::size_t track = 0;
    std::size_t point = 0;
    std::size_t kernel = 0;
    auto operator<=>(const Node&) const = default;
  };
  struct Link {
    Node node;
    Match match = Match::symbol;
  };

  Lineage(const Timeline& timeline, KernelLoader load, HintSource hints)
      : timeline_(&timeline), load_(std::move(load)), hints_(std::move(hints)) {}

  const Timeline& timeline() const { return *timeline_; }
  const Kernels& kernels(std::size_t track, std::size_t point);
  const Kernel& kernel(const Node& node) { return kernels(node.track, node.point)[node.kernel]; }
  const Point& point(const Node& node) const { return timeline_->points(node.track)[node.point]; }

  /// What the kernel was one point earlier; nothing where it was new.
  std::optional<Link> previous(const Node& node);

  /// Nothing if the metric never rose.
  std::optional<Finding> latest_increase(const Node& node, Metric metric) { return latest_change(node, metric, true); }
  std::optional<Finding> latest_change(const Node& node, Metric metric, bool upward);

  /// Where following a kernel back comes to an end.
  Node first_of(Node node);
  /// Whether it has no link there only because there were too many names to pair.
  bool is_undecided(const Node& first);
  /// The newest point that is known to lack the kernel; nothing if it is as old as what is measured.
  const Point* last_without(const Node& first) const;

  /// The whole history of every kernel of these tracks that `wanted` takes at any time of its life.
  std::vector<Series> series(const std::vector<std::size_t>& tracks, const std::function<bool(const Kernel&)>& wanted);

 private:
  using PointKey = std::pair<std::size_t, std::size_t>;  ///< a track, and the newer of two neighbouring points
  struct PointChange {
    std::map<std::size_t, Link> links;  ///< by the newer kernel
    std::vector<std::size_t> added;
    std::vector<std::size_t> removed;
    std::set<std::size_t> undecided;
    bool searched_elsewhere = false;
  };

  PointChange& change_at(const PointKey& key);
  void search_elsewhere(const PointKey& key);
  Series series_from(Node node, std::set<Node>& visited, const std::function<bool(const Kernel&)>& wanted,
                     bool& is_wanted);

  const Timeline* timeline_;
  KernelLoader load_;
  HintSource hints_;
  std::map<PointKey, Kernels> kernels_;
  std::map<PointKey, PointChange> changes_;
};

}  // namespace regblame::analysis
