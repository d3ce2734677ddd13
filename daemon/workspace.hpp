#pragma once
// What the daemon knows of one working tree. Each answer costs a stat for each file; git is run only for what changed.
// Safe for several threads.

#include <mutex>
#include <unordered_map>

#include "core/budget/judge.hpp"
#include "core/history/measurement.hpp"
#include "daemon/path_resolver.hpp"
#include "daemon/untracked_scripts.hpp"
#include "system/checkout.hpp"

namespace regblame::daemon {

/// What a compile read, sorted as docs/history.md says.
struct Inputs {
  core::Strings committable;          ///< sorted
  std::vector<core::Digest> digests;  ///< of each of those, with its blob id
  std::map<std::string, core::Digest> generated;
  std::string edited;  ///< a file that changed after the compile began
};

/// The files that may hold flags, as they are on disk.
struct SetupState {
  core::Digest build_files;
  core::Digest build_code;
  core::Digest setup;
  bool build_files_edited = false;  ///< one has changed since the time that was asked about
  bool setup_edited = false;
};

class Workspace {
 public:
  explicit Workspace(system::Git git) : root_(git.root()), git_(std::move(git)), untracked_(git_, tracked_) {}

  const fs::path& root() const { return root_; }
  const system::Git& git() const { return git_; }
  bool has_git();

  /// Empty if there is no commit yet, or no git.
  std::string head();

  /// `files` are absolute, as the compiler spelt them. Headers of the toolkit and the system are left out.
  Inputs inputs(const core::Strings& files, const core::Folders& folders, std::int64_t started_at);

  /// Of those of `paths` that exist.
  Blobs blobs(const core::Strings& paths);

  /// Nothing if the file is not there.
  std::optional<core::Digest> content(const std::string& path);

  /// The files that may hold flags, those that `globs` add, and the submodules that are not checked out.
  Blobs flag_files(const core::Strings& globs);

  /// Compiles that run at the same time share one look at the files.
  SetupState setup(const core::Strings& globs, std::int64_t since);

  /// Of the shell scripts that the last setup() saw, those that hold any of `words`, as Measurement::build_scripts.
  core::TextList scripts_naming(const core::Strings& words);

  /// The build files and scripts that are in use, but neither added to git nor ignored.
  core::Strings untracked_scripts(const core::Strings& globs);

  /// regblame.toml and regblame.lock. Throws core::FileError.
  std::shared_ptr<const core::Budget> budget();

  /// A path as measurements name it: from the root if it lies there or in the build tree, else absolute.
  std::string name_of(const std::string& path, const core::Folders& folders) const;

 private:
  struct File {
    system::FileStamp stamp;
    std::string blob;
    std::optional<core::Digest> content;
    std::optional<core::Digest> code;  ///< of a build file, without its comments
    std::optional<bool> committable;
    bool has_crlf = false;  ///< its blob depends on the index and on git's settings
    bool settled = false;   ///< old enough that a further change would show in the stamp
  };
  /// One look at the files that may hold flags.
  struct SetupScan {
    std::int64_t began_at = 0;
    core::Strings globs;
    SetupState state;
    system::FileStamp newest_build_file;
    system::FileStamp newest;
    core::Strings untracked;
    Blobs shell_scripts;
  };
  using Stamps = std::vector<std::optional<system::FileStamp>>;
  using Entry = std::pair<const std::string, File>;
  using Files = std::vector<Entry*>;

  void refresh_checkout();
  void refresh_tracked();
  Entry* look_at(const std::string& path, const std::optional<system::FileStamp>& stamp);
  Entry* look_at(const std::string& path);
  void add_links(const ResolvedPath& path, Files& inside);
  bool is_named_by_a_line_directive(const std::string& path, const Files& files) const;
  const SetupScan& scan_setup(const core::Strings& globs, Blobs* blobs);
  const core::Digest& code_of(Entry& entry);
  fs::path owner_of(const std::string& path) const;
  void sort_out(const Files& files);
  void hash(const Files& files);
  void hash_in(const fs::path& owner, const Files& files);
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
  UntrackedScripts untracked_;
  std::optional<std::pair<core::Strings, core::Strings>> flag_file_paths_;  ///< the globs, and the tracked files
  SetupScan setup_;
  std::map<core::Digest, core::TextList> scripts_naming_;  ///< by the setup and the words
  std::unordered_map<std::string, File> files_;
  std::pair<std::string, std::string> budget_texts_;
  std::shared_ptr<const core::Budget> budget_;
};

/// What regblame.toml adds to the build files; nothing if it cannot be read, which the budget reports.
core::Strings build_file_globs(Workspace& workspace);

/// Puts what was read into a measurement.
void set_inputs(core::Measurement& measurement, Inputs inputs);

/// What git says of a file depends on the environment that it runs in, so clients share a workspace only if theirs
/// agree.
class Workspaces {
 public:
  std::shared_ptr<Workspace> at(const std::string& root, const system::Environment& environment);

 private:
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Workspace>> known_;
};

}  // namespace regblame::daemon
