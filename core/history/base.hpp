#pragma once
// The comparison behind a verdict on a change. Each side is judged by its own build: figures stand for it only where
// nothing that differs between it and the state that they were made in can have shaped them.

#include "core/history/comparison.hpp"
#include "core/history/script_change.hpp"

namespace regblame::core {

/// A file that differs between the base and the head.
struct ChangedFile {
  std::string path;
  bool in_base = true;
  bool in_head = true;
  bool is_known = false;        ///< some measured unit has read it
  bool is_consulted = false;    ///< a script reads it, or it came or went and a __has_include asks for it
  std::int64_t changed_at = 0;  ///< on disk, where the head is a working tree
};

struct BaseContext {
  std::vector<ChangedFile> changed{};
  std::function<bool(const std::string& path)> base_has{};
  /// Asked for only if a file that may hold flags has changed.
  std::function<const ScriptChange&()> script_change{};
  /// TreeState::scripts() of a commit, if it is to be had. It places the first release's measurements.
  std::function<std::optional<Digest>(const std::string& commit)> scripts_at{};
  KernelLoader load{};
  PairingHints hints{};

  std::string command{};    ///< the user's build
  bool base_built = false;  ///< the base's view is the working tree in which that command has just run
  bool head_built = false;
  bool head_listed = false;       ///< a build system has said which units the head has
  std::int64_t last_compile = 0;  ///< in this checkout
  bool base_listed = false;       ///< a build under the base's setup has said which units it has
};

/// A unit of the base for which nothing stands is unmeasured there. So is one whose flags differ from the head's in a
/// way that the change does not show, though it is compared all the same if the change could be the cause.
Comparison compare_with_base(TreeView base, TreeView head, const BaseContext& context);

}  // namespace regblame::core
