#pragma once
// What a change to scripts and build files shows of compiler flags. It is the evidence for putting a flag down to a
// commit, and not to somebody's local setting.

#include <set>

#include "core/history/cause.hpp"

namespace regblame::core {

class ScriptChange {
 public:
  /// One file that may hold flags. An empty text stands for a file that is not there. Comments do not count.
  void add(std::string_view path, std::string_view before, std::string_view after);

  /// Whether every flag that differs, or its value, comes or goes in this change.
  bool shows(const Cause& cause) const;

  /// Whether a build file or shell script changes in more than those flags, and so may set them in some other way.
  bool may_cause(const Cause& cause) const;

  /// Those of `flags` that the changed files spell out after the change, and did not before it.
  Strings introduced(const Strings& flags) const;

  /// The same, of the files that were there before.
  Strings written_in(const Strings& flags) const;

  /// Whether a setting that CMake caches has another default than before.
  bool changes_cached_default() const { return changes_cached_default_; }

 private:
  bool changes_cached_default_ = false;
  std::set<std::string> added_;
  std::set<std::string> removed_;
  std::set<std::string> changed_in_builds_;
  std::set<std::string> known_before_;
  std::set<std::string> added_to_old_files_;
};

/// Whether a line of a script reads a file that it names, as opposed to listing it.
bool reads_a_file(std::string_view line);

}  // namespace regblame::core
