#pragma once
// What the daemon knows of one working tree. Each answer costs a stat for each file; git is run only for what changed.
// Safe for several threads.

#include <list>
#include <mutex>
#include <unordered_map>

#include "core/budget/judge.hpp"
#include "core/history/measurement.hpp"
#include "system/checkout.hpp"
#include "system/git.hpp"

namespace regblame::daemon {

/// Blob ids by path from the root.
using Blobs = std::map<std::string, std::string>;

/// What a compile read, sorted as docs/history.md says.
struct Inputs {
  core::Strings committable;          ///< sorted
  std::vector<core::Digest> digests;  ///< of each of those, with its blob id
  std::map<std::string, core::Digest> generated;
  std::string edited;  ///< a file that changed after the compile began
};

class Workspace {
 public:
  explicit Workspace(fs::path root) : root_(std::move(root)), git_(root_) {}

  const fs::path& root() const { return root_; }
  const system::Git& git() const { return git_; }
  bool has_git();

  /// Empty if there is no commit yet, or no git.
  std::string head();

  /// `files` are absolute, as the compiler spelt them. Headers of the toolkit and the system are left out.
  Inputs inputs(const core::Strings& files, const core::Places& places, std::int64_t started_at);

  /// Of those of `paths` that exist.
  Blobs blobs(const core::Strings& paths);

  /// Nothing if the file is not there.
  std::optional<core::Digest> content(const std::string& path);

  /// The tracked ones, as they are on disk. `edited` is set if one has changed since `started_at`.
  Blobs build_files(const core::Strings& globs, std::int64_t started_at = 0, bool* edited = nullptr);

  core::Strings tracked_under(const std::string& folder);

  /// regblame.toml and regblame.lock. Throws core::FileError.
  std::shared_ptr<const core::Budget> budget();

  /// A path as measurements name it: from the root if it lies there or in the build tree, else absolute.
  std::string name_of(const std::string& path, const core::Places& places) const;

 private:
  struct File {
    system::FileStamp stamp;
    std::string blob;
    std::optional<core::Digest> content;
    std::optional<bool> committable;
    bool settled = false;  ///< old enough that a further change would show in the stamp
  };
  /// A path as a compiler spelt it, and all that follows from it while the file and the places stay the same.
  struct Spelling {
    std::uint64_t inode = 0;
    const core::Places* places = nullptr;
    bool of_system = false;
    bool in_root = false;
    bool in_build_tree = false;
    std::string name;
    core::Strings links;  ///< the symbolic links inside the root that lead to it
  };
  using Stamps = std::vector<std::optional<system::FileStamp>>;
  using Entry = std::pair<const std::string, File>;
  using Files = std::vector<Entry*>;

  void refresh_checkout();
  void refresh_tracked();
  Entry* look_at(const std::string& path, const std::optional<system::FileStamp>& stamp);
  Entry* look_at(const std::string& path);
  Spelling resolve(const std::string& spelt, std::uint64_t inode, const core::Places& places) const;
  fs::path owner_of(const std::string& path) const;
  void sort_out(const Files& files);
  void hash(const Files& files);
  void hash_with_neighbours(const Files& files);
  const core::Digest& content_of(Entry& entry);

  const fs::path root_;
  const system::Git git_;
  std::mutex mutex_;
  std::optional<system::Checkout> checkout_;
  std::string head_;
  Stamps head_stamps_;
  std::vector<fs::path> index_files_;
  Stamps index_stamps_;
  Blobs tracked_;  ///< with an id only for what a sparse checkout leaves out
  std::optional<std::pair<core::Strings, core::Strings>> build_file_paths_;  ///< the globs, and what they give
  std::unordered_map<std::string, File> files_;
  std::unordered_map<std::string, Spelling> spellings_;
  std::list<core::Places> places_;
  std::pair<std::string, std::string> budget_texts_;
  std::shared_ptr<const core::Budget> budget_;
};

/// What regblame.toml adds to the build files; nothing if it cannot be read, which the budget reports.
core::Strings build_file_globs(Workspace& workspace);

core::Digest sum_of(const Blobs& blobs);

/// Puts what was read into a measurement.
void set_inputs(core::Measurement& measurement, Inputs inputs);

class Workspaces {
 public:
  std::shared_ptr<Workspace> at(const std::string& root);

 private:
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Workspace>> known_;
};

}  // namespace regblame::daemon
