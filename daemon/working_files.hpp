#pragma once
// The files of one working tree, with what git and their content say of them. Each answer costs a stat for each file;
// git is run only for what changed. For one thread at a time.

#include <unordered_map>

#include "daemon/path_resolver.hpp"
#include "daemon/untracked_scripts.hpp"
#include "model/measurement.hpp"
#include "system/checkout.hpp"

namespace regblame::daemon {

class WorkingFiles {
 public:
  struct File {
    system::FileStamp stamp;
    std::string blob;
    std::optional<Digest> content;
    std::optional<Digest> code;  ///< of a build file, without its comments
    std::optional<bool> committable;
    bool has_crlf = false;  ///< its blob depends on the index and on git's settings
    bool settled = false;   ///< old enough that a further change would show in the stamp
  };
  using Entry = std::pair<const std::string, File>;
  using Files = std::vector<Entry*>;

  explicit WorkingFiles(const system::Git& git) : root_(git.root()), git_(git) {}

  bool has_git();
  std::string head();

  /// Comes before any of what follows.
  void refresh_tracked();
  /// With an id only for what a sparse checkout leaves out.
  const Blobs& tracked() const { return tracked_; }
  /// Grows whenever the tracked files may have changed.
  std::size_t generation() const { return generation_; }

  /// Null if there is no such file.
  Entry* look_at(const std::string& path, const std::optional<system::FileStamp>& stamp);
  Entry* look_at(const std::string& path);
  void sort_out(const Files& files);
  void hash(const Files& files);
  void hash_with_neighbours(const Files& files);
  const Digest& content_of(Entry& entry);
  const Digest& code_of(Entry& entry);

 private:
  using Stamps = std::vector<std::optional<system::FileStamp>>;

  void refresh_checkout();
  fs::path owner_of(const std::string& path) const;
  void hash_in(const fs::path& owner, const Files& files);

  const fs::path root_;
  const system::Git& git_;
  std::optional<system::Checkout> checkout_;
  std::string head_;
  Stamps head_stamps_;
  std::vector<fs::path> index_files_;
  Stamps index_stamps_;
  Blobs tracked_;
  std::size_t generation_ = 0;
  std::unordered_map<std::string, File> files_;
};

}  // namespace regblame::daemon
