#pragma once
// Files and paths.

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "system/descriptor.hpp"

namespace regblame {
namespace fs = std::filesystem;
}

namespace regblame::system {

std::string read_file(const fs::path& path, std::size_t limit = std::string::npos);

/// Nothing if there is no such file; any other failure throws.
std::optional<std::string> read_file_if_present(const fs::path& path, std::size_t limit = std::string::npos);

/// Nothing unless it is a regular file.
std::optional<std::string> read_regular_file(const fs::path& path);

/// Makes missing directories, and writes in place.
void write_file(const fs::path& path, std::string_view bytes);

/// Readers see the old bytes or the new ones, never a part.
void replace_file(const fs::path& path, std::string_view bytes);

/// What changes whenever a file does.
struct FileStamp {
  std::uint64_t inode = 0;
  std::int64_t size = 0;
  std::int64_t changed_at = 0;  ///< ctime, which no tool can set back; on the scale of now()
  bool regular = false;
  bool link = false;
  bool renamed = false;  ///< its last change was to its name or rights, not to what it holds
  bool operator==(const FileStamp&) const = default;
};
std::optional<FileStamp> stamp_of(const char* path);
inline std::optional<FileStamp> stamp_of(const fs::path& path) {
  return stamp_of(path.c_str());
}

/// Of a symbolic link itself.
std::optional<FileStamp> own_stamp_of(const char* path);

inline bool is_present(const fs::path& path) {
  return stamp_of(path).has_value();
}

struct DirectoryEntry {
  std::string name;
  bool is_directory = false;  ///< a link to one is none
};

/// Empty if the directory cannot be read.
std::vector<DirectoryEntry> entries_of(const fs::path& directory);

/// Nanoseconds since 1970.
std::int64_t now();

/// Absolute, with links resolved as far as the path exists, and no closing slash.
fs::path real_path(const fs::path& path);

/// `path` relative to `directory` ("." for the directory itself), if it lies there. Both are taken as written.
std::optional<std::string> path_within(std::string_view path, std::string_view directory);

/// True on NFS, GPFS, Lustre and their like, where processes cannot share a mapped file.
bool is_on_network(const fs::path& directory);

/// Holds an exclusive lock while it lives. Empty if `wait` is false and another process has it.
Descriptor lock_file(const fs::path& path, bool wait);

/// Holds a lock that others may hold too. Empty where the file cannot be made or locked.
Descriptor share_lock(const fs::path& path);

/// Whether anybody holds a lock on it. Makes no file.
bool is_locked(const fs::path& path);

/// A private directory that is removed with all it holds.
class TemporaryDirectory {
 public:
  explicit TemporaryDirectory(const std::string& prefix = "regblame-",
                              const fs::path& parent = fs::temp_directory_path());
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;
  ~TemporaryDirectory();
  const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

}  // namespace regblame::system
