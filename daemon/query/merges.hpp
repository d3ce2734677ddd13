#pragma once
// Goes into the merged side of a merge that made a change, where that side is measured and shows the very same change.

#include "daemon/query/history.hpp"

namespace regblame::daemon {

class MergedSides {
 public:
  MergedSides(History& history, std::string arch) : history_(history), arch_(std::move(arch)) {}

  /// Whether the finding now names an ordinary commit. A range, or another merge, says no more than this merge does.
  bool narrow(analysis::Finding& finding, const analysis::Timeline& line);

  /// Where it still names a merge, adds the commits of the merged side that change the files that differ.
  void add_brought_in(analysis::Attribution& attribution, const analysis::Timeline& line);

  /// Only if one commit there made all of the change.
  void narrow(analysis::LogPoint& point, const Kernel& before, const analysis::Timeline& line);

 private:
  struct Side {
    Side(History& history, const std::string& tip, const std::string& stop, const std::string& arch)
        : timeline(history.timeline(tip, stop)), lineage(history.lineage(timeline, arch)) {}
    analysis::Timeline timeline;
    analysis::Lineage lineage;
    std::map<Strings, TextList> changing;  ///< by files, the commits that change one
  };

  void keep_few(const analysis::Attribution& next);
  /// Null unless the commit is a merge.
  Side* side_of(const Commit& commit, const analysis::Timeline& line);

  static std::optional<analysis::Finding> same_change(Side& side, const analysis::Finding& finding);

  History& history_;
  std::string arch_;
  std::map<std::string, Side> sides_;  ///< by merge
};

}  // namespace regblame::daemon
