#pragma once
// The build files and scripts that are in use, but not yet added to git. They are part of the state that is compiled;
// a stray one, which no build file names, is not. Each answer costs a stat for each folder of the project.

#include <map>
#include <set>

#include "core/digest.hpp"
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

  /// `setup` is any digest that changes when a tracked script does.
  core::Strings find(const core::Strings& globs, const core::Digest& setup);

 private:
  struct Folder {
    system::FileStamp stamp;
    bool settled = false;
    core::Strings scripts;  ///< the untracked ones
    core::Strings tracked_folders;
    core::Strings new_folders;
  };

  const Folder& read(const std::string& prefix, bool is_new);
  void walk(const std::string& prefix, bool is_new, core::Strings& found);
  bool is_named(const std::string& word);
  bool is_in_use(const std::string& path, bool in_new_folder);
  void drop_ignored(core::Strings& paths);

  const system::Git git_;
  const Blobs& tracked_;
  core::Strings globs_;
  core::Digest setup_;
  std::map<std::string, Folder> folders_;
  std::map<std::string, bool> ignored_;
  std::optional<std::set<std::string>> words_;
};

}  // namespace regblame::daemon
