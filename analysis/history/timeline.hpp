#pragma once
// One line of first parents, and for each unit the measurements along it. Places count back from the newest revision.

#include "analysis/history/answers.hpp"
#include "analysis/history/script_change.hpp"
#include "analysis/history/tree_state.hpp"

namespace regblame::analysis {

/// An empty id means that the file is not there.
struct PathChange {
  std::string path;
  std::string before;
  std::string after;
};
using PathChanges = std::vector<PathChange>;

/// A commit, or the working tree.
struct Revision {
  std::string commit;                          ///< empty for the working tree
  std::string second_parent;                   ///< empty unless it is a merge
  std::shared_ptr<const PathChanges> changes;  ///< from the next older revision; none for the oldest
};

/// A run of revisions in which a unit has one measurement, or is not in the build.
struct Point {
  const Measurement* measurement = nullptr;
  std::size_t newest = 0;
  std::size_t oldest = 0;
  /// The next older point is the same files under other flags and toolchain, measured later: no change of the code.
  bool is_remeasured = false;
  // How far its neighbours with the same measurement reach.
  std::size_t run_newest = 0;
  std::size_t run_oldest = 0;
};

/// What a revision's changes to scripts and build files show.
using ScriptChanges = std::function<const ScriptChange&(const Revision&)>;

class Timeline {
 public:
  struct Track {
    std::string source;
    std::string variant;
  };

  /// `tree` is that of the first revision.
  Timeline(const BuildIndex& index, TreeState tree, std::vector<Revision> revisions, ScriptChanges script_change);

  const std::vector<Revision>& revisions() const { return revisions_; }
  const std::vector<Track>& tracks() const { return tracks_; }

  /// Saves work if few tracks will be asked about: the first question about any other finds the points of all.
  void expect_only(const std::vector<std::size_t>& tracks) const;

  /// Newest first. Revisions in which the unit is unmeasured, only assumed, or known only under another
  /// checkout's flags and toolchain, lie between points.
  /// Neighbours have equal flags and toolchain wherever the measurements allow.
  const std::vector<Point>& points(std::size_t track) const;

  /// Only the ids of the commits are filled in.
  const Attribution& attribute(const Point& before, const Point& after, const std::string& arch) const;

  /// Nothing if the commit is not on this line.
  std::optional<std::size_t> index_of(const std::string& commit) const;

  /// The paths that differ between two revisions.
  Strings changed_between(std::size_t older, std::size_t newer) const;

  /// The revision at which a point's metrics were first seen.
  std::size_t first_seen(const Point& point, const Point* older) const;

 private:
  struct Span {
    std::size_t newest = 0;
    std::size_t oldest = 0;
    std::optional<UnitState> unit;  ///< nothing where the unit is not in the build
  };

  void walk(const std::vector<bool>& sources) const;
  void note(std::size_t track, std::size_t place, const UnitState* unit) const;
  Distance distance_from(std::size_t place) const;
  std::vector<Point> make_points(std::size_t track) const;

  using Places = std::set<std::size_t>;
  bool may_change_flags(const Revision& revision) const;
  Places source_suspects(const Point& before, const Point& after) const;
  Places flag_suspects(const Point& before, const Point& after) const;
  Places any_between_builds(const Point& before, const Point& after) const;
  std::optional<std::size_t> only_revision_showing(const Cause& cause, const Places& suspects) const;
  Attribution work_out_arrival(const Point& before, const Point& after, const std::string& arch) const;
  Attribution work_out(const Point& before, const Point& after, const std::string& arch) const;

  const BuildIndex* index_;
  TreeState first_tree_;
  std::vector<Revision> revisions_;
  ScriptChanges script_change_;
  std::vector<Track> tracks_;
  std::vector<std::size_t> source_of_;                         ///< by track
  std::vector<std::map<std::string, std::size_t>> tracks_of_;  ///< by source, then variant
  mutable std::vector<bool> waiting_;                          ///< by source: its spans are not known yet
  mutable std::vector<std::vector<Span>> spans_;
  mutable std::unordered_map<std::string_view, std::size_t> indexes_;
  mutable std::vector<std::optional<std::vector<Point>>> points_;
  mutable std::vector<Digest> build_configs_;  ///< by place
  mutable std::map<std::tuple<const Point*, const Point*, std::string>, Attribution> attributions_;
};

}  // namespace regblame::analysis
