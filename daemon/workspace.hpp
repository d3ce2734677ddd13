#pragma once
// One working tree, for several threads: what a compile read, and the state of its files, its build configuration and
// its budget.

#include <mutex>

#include "daemon/budget_files.hpp"
#include "daemon/build_config_scanner.hpp"

namespace regblame::daemon {

/// What a compile read, sorted as docs/internals.md says.
struct Inputs {
  Strings committable;          ///< sorted
  std::vector<Digest> digests;  ///< of each of those, with its blob id
  std::map<std::string, Digest> generated;
  std::string edited;  ///< a file that changed after the compile began
  std::set<DirectoryAlias> aliases;
};

class Workspace {
 public:
  explicit Workspace(system::Git git)
      : root_(git.root()), git_(std::move(git)), files_(git_), scanner_(git_, files_), budget_files_(root_) {}

  const fs::path& root() const { return root_; }
  const system::Git& git() const { return git_; }
  bool has_git();

  /// Empty if there is no commit yet, or no git.
  std::string head();

  /// `files` are absolute, as the compiler spelt them. Headers of the toolkit and the system are left out.
  Inputs inputs(const Strings& files, const Directories& directories, std::int64_t started_at);

  /// Of those of `paths` that exist.
  Blobs blobs(const Strings& paths);

  /// Nothing if the file is not there.
  std::optional<Digest> content(const std::string& path);

  /// The files that may hold flags, those that `globs` add, and the submodules that are not checked out.
  Blobs flag_files(const Strings& globs);

  /// Compiles that run at the same time share one look at the files.
  BuildConfigState build_config(const Strings& globs, std::int64_t since);

  /// As Measurement::code, shared in the same way.
  Digest code(std::int64_t since);

  /// Of the shell scripts that the last build_config() saw, those that hold any of `words`, as
  /// Measurement::build_scripts.
  TextList scripts_naming(const Strings& words);

  /// The build files and scripts that are in use, but neither added to git nor ignored.
  Strings untracked_scripts(const Strings& globs);

  /// regblame.toml and regblame.lock. Throws analysis::FileError.
  std::shared_ptr<const analysis::Budget> budget() { return budget_files_.read(); }

  /// A path as measurements name it: from the root if it lies there or in the build tree, else absolute.
  std::string name_of(const std::string& path, const Directories& directories) const;

 private:
  using Entry = WorkingFiles::Entry;
  using Files = WorkingFiles::Files;

  /// Returns whether all of them are tracked.
  bool add_links(const ResolvedPath& path, Files& inside);
  bool is_named_by_a_line_directive(const std::string& path, const Files& files) const;

  const fs::path root_;
  const system::Git git_;
  std::mutex mutex_;
  WorkingFiles files_;
  BuildConfigScanner scanner_;
  BudgetFiles budget_files_;
};

/// What regblame.toml adds to the build files; nothing if it cannot be read, which the budget reports.
Strings build_file_globs(Workspace& workspace);

/// Puts what was read into a measurement.
void set_inputs(Measurement& measurement, Inputs inputs);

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
