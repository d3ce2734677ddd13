#pragma once
// The build files and scripts that are in use, but not yet added to git. They are part of the state that is compiled;
// a stray one, which no build file names, is not. Each answer costs a stat for each directory of the project.

#include <map>
#include <set>

#include "model/digest.hpp"
#include "system/git.hpp"

namespace regblame::daemon {

/// Blob ids by path from the root.
using Blobs = std::map<std::string, std::string>;

class UntrackedScripts {
 public:
  /// `tracked` must outlive this object.
  UntrackedScripts(system::Git git, const Blobs& tracked) : git_(std::move(git)), tracked_(tracked) {}

  /// For when the index, or what git ignores, has changed.
  void forget();

  /// `build_config` is any digest that changes when a tracked script does.
  Strings find(const Strings& globs, const Digest& build_config);

 private:
  struct Directory {
    system::FileStamp stamp;
    bool settled = false;
    Strings scripts;  ///< the untracked ones
    Strings tracked_directories;
    Strings new_directories;
  };

  const Directory& read(const std::string& prefix, bool is_new);
  void walk(const std::string& prefix, bool is_new, Strings& found);
  bool is_named(const std::string& word);
  bool is_in_use(const std::string& path, bool in_new_directory);
  void drop_ignored(Strings& paths);

  const system::Git git_;
  const Blobs& tracked_;
  Strings globs_;
  Digest build_config_;
  std::map<std::string, Directory> directories_;
  std::map<std::string, bool> ignored_;
  std::optional<std::set<std::string>> words_;
};

}  // namespace regblame::daemon
