#pragma once
// The user's own git, through plumbing commands that write neither the working tree nor the index.

#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "system/process.hpp"

namespace regblame::system {

/// One file that differs between two trees. An empty id means that the file is not there.
struct FileChange {
  std::string path;
  std::string before;
  std::string after;
};

struct TreeEntry {
  std::string path;
  std::string id;
  bool submodule = false;
};

struct HashedFile {
  std::string id;
  bool has_crlf = false;
};

struct CommitNode {
  std::string id;
  std::vector<std::string> parents;
};

struct CommitDetails {
  std::string id;
  std::string author;
  std::string date;  ///< 2025-03-04
  std::string subject;
};

class Git {
 public:
  /// With this process's environment.
  explicit Git(fs::path root) : Git(std::move(root), current_environment()) {}
  /// With another's: its PATH finds git, and its HOME and variables configure it.
  Git(fs::path root, const Environment& environment);

  const fs::path& root() const { return root_; }
  /// The same git, in another directory.
  Git in(fs::path root) const;
  bool is_installed() const { return !program_.empty(); }

  Outcome attempt(std::vector<std::string> arguments, std::string input = {}, const Environment& more = {}) const;
  /// Standard output; throws with git's own message if it fails.
  std::string output(std::vector<std::string> arguments, std::string input = {}) const;
  /// The first line of output().
  std::string line(std::vector<std::string> arguments, std::string input = {}) const;

  std::optional<std::string> find_commit(const std::string& revision) const;
  /// Throws if the revision names no commit.
  std::string commit(const std::string& revision) const;
  std::string merge_base(const std::string& one, const std::string& other) const;

  /// Newest first, leaving out all that `stop` can reach.
  std::vector<CommitNode> first_parents(const std::string& tip, const std::string& stop = {}) const;
  std::vector<CommitDetails> details(const std::vector<std::string>& commits) const;

  std::vector<TreeEntry> entries(const std::string& commit) const;
  /// Every file of a commit, those of submodules too. Here and in changes(), a submodule whose commit cannot be had
  /// is one entry, with a slash after its path.
  std::vector<TreeEntry> files(const std::string& commit) const;
  /// For each (older, newer) pair of commits, the files that differ, inside submodules too.
  std::vector<std::vector<FileChange>> changes(const std::vector<std::pair<std::string, std::string>>& pairs) const;

  /// The bytes of a blob. `path` says in which submodule to look.
  std::optional<std::string> blob(const std::string& path, const std::string& id) const;
  /// The same of many; empty for one that cannot be had, or is larger than `largest`.
  std::vector<std::string> blobs(const std::vector<TreeEntry>& files, std::size_t largest) const;
  /// Those of `ids` that are commits of this repository.
  std::set<std::string> known_commits(const std::vector<std::string>& ids) const;
  /// The files that differ from HEAD, or are untracked and not ignored.
  std::vector<std::string> changed_files() const;
  /// Whether every tracked file is as HEAD has it.
  bool is_clean() const;

  /// The files in the index, those of submodules too. Only those that a sparse checkout leaves out have an id,
  /// and the submodules that are not checked out, which are listed as in files().
  std::vector<TreeEntry> tracked_files() const;
  /// The ids that the files would have if they were committed now.
  std::vector<HashedFile> hash_files(const std::vector<std::string>& paths) const;
  /// The index's ids of the files that have not been touched since it was written. Submodules are left out.
  std::map<std::string, std::string> untouched_ids() const;
  /// Those of `paths` that are untracked and ignored.
  std::vector<std::string> ignored(const std::vector<std::string>& paths) const;

 private:
  void add_submodule_changes(const FileChange& link, std::vector<FileChange>& changes) const;
  std::set<std::string> kept_with_crlf(const std::vector<std::string>& paths) const;

  fs::path root_;
  std::string program_;
  std::shared_ptr<const Environment> environment_;
};

/// The pieces of git's output; nothing for the empty piece after the last separator.
std::vector<std::string> split_output(std::string_view output, char separator);

}  // namespace regblame::system
