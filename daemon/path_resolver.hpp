#pragma once
// Follows the paths that one compile read, link by link, and notices a link or a directory that was changed meanwhile.

#include <unordered_map>

#include "model/text.hpp"
#include "system/files.hpp"

namespace regblame::daemon {

/// A time in the future comes from a file server's clock, and says nothing.
bool changed_since(const system::FileStamp& stamp, std::int64_t time);

/// A file written twice within one tick of the file system's clock keeps its stamp.
bool is_settled(const system::FileStamp& stamp);

struct ResolvedPath {
  std::string real{};                        ///< empty for "/"
  std::optional<system::FileStamp> stamp{};  ///< nothing if it is not there
  Strings links{};                           ///< the symbolic links on the way, each by its real place
  bool rerouted = false;                     ///< the way to it was changed after the compile began
};

class PathResolver {
 public:
  explicit PathResolver(std::int64_t started_at) : started_at_(started_at) {}

  /// `spelt` is absolute. Each directory is looked at once.
  const ResolvedPath& directory(const std::string& spelt, int depth = 0);
  ResolvedPath entry(const ResolvedPath& parent, std::string_view name, int depth = 0);

 private:
  std::int64_t started_at_;
  std::unordered_map<std::string, ResolvedPath> directories_;
};

}  // namespace regblame::daemon
