#pragma once
// What a commit's change to scripts and build files shows of compiler flags. It is blame's evidence for putting a flag
// down to that commit, and not to somebody's local setting.

#include <set>

#include "analysis/history/cause.hpp"

namespace regblame::analysis {

class ScriptChange {
 public:
  /// One file that may hold flags. An empty text is a file that is not there. Comments do not count.
  void add(std::string_view before, std::string_view after);

  /// Whether every flag that differs, or its value, comes or goes in this change.
  bool shows(const Cause& cause) const;

 private:
  std::set<std::string> added_;
  std::set<std::string> removed_;
  std::set<std::string> known_before_;
};

}  // namespace regblame::analysis
