#include "system/files.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <memory>

namespace regblame::system {
namespace {

std::optional<FileStamp> stamp_with(const char* path, int flags) {
  struct stat status {};
  if (::fstatat(AT_FDCWD, path, &status, flags) != 0) return std::nullopt;
  const auto nanoseconds = [](const timespec& time) { return time.tv_sec * 1'000'000'000 + time.tv_nsec; };
  return FileStamp{.inode = status.st_ino,
                   .size = status.st_size,
                   .changed_at = nanoseconds(status.st_ctim),
                   .regular = S_ISREG(status.st_mode),
                   .link = S_ISLNK(status.st_mode),
                   .renamed = nanoseconds(status.st_ctim) != nanoseconds(status.st_mtim)};
}

}  // namespace

std::optional<std::string> read_file_if_present(const fs::path& path, std::size_t limit) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file && (errno == ENOENT || errno == ENOTDIR)) return std::nullopt;
  if (!file) throw_errno("cannot read " + path.string());
  return read_all(file.get(), path.string(), limit);
}

std::string read_file(const fs::path& path, std::size_t limit) {
  auto bytes = read_file_if_present(path, limit);
  if (!bytes) throw std::runtime_error("cannot read " + path.string() + ": no such file");
  return std::move(*bytes);
}

std::optional<std::string> read_regular_file(const fs::path& path) {
  return stamp_of(path).value_or(FileStamp{}).regular ? read_file_if_present(path) : std::nullopt;
}

void write_file(const fs::path& path, std::string_view bytes) {
  if (path.has_parent_path()) fs::create_directories(path.parent_path());
  const Descriptor file(::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (!file || !write_all(file.get(), bytes)) throw_errno("cannot write " + path.string());
}

void replace_file(const fs::path& path, std::string_view bytes) {
  // Renaming over /dev/stdout or a link would replace the wrong thing.
  if (const auto status = fs::symlink_status(path); fs::exists(status) && !fs::is_regular_file(status)) {
    write_file(path, bytes);
    return;
  }
  const fs::path draft = path.string() + "." + std::to_string(::gettid()) + ".tmp";
  try {
    write_file(draft, bytes);
    fs::rename(draft, path);
  } catch (const std::system_error& error) {
    ::unlink(draft.c_str());
    throw std::system_error(error.code(), "cannot write " + path.string());
  }
}

std::optional<FileStamp> stamp_of(const char* path) {
  return stamp_with(path, 0);
}

std::optional<FileStamp> own_stamp_of(const char* path) {
  return stamp_with(path, AT_SYMLINK_NOFOLLOW);
}

std::vector<DirectoryEntry> entries_of(const fs::path& directory) {
  // A directory_iterator parses a path for each entry, and this runs for each compile.
  const std::unique_ptr<DIR, int (*)(DIR*)> stream(::opendir(directory.c_str()), ::closedir);
  std::vector<DirectoryEntry> entries;
  while (const dirent* const entry = stream ? ::readdir(stream.get()) : nullptr) {
    const std::string_view name = entry->d_name;
    if (name == "." || name == "..") continue;
    std::error_code gone;
    const bool is_directory = entry->d_type == DT_UNKNOWN ? fs::is_directory(fs::symlink_status(directory / name, gone))
                                                          : entry->d_type == DT_DIR;
    entries.push_back({std::string(name), is_directory});
  }
  return entries;
}

std::int64_t now() {
  return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

fs::path real_path(const fs::path& path) {
  std::error_code unreadable;
  fs::path real = fs::weakly_canonical(fs::absolute(path), unreadable);
  if (unreadable) real = fs::absolute(path).lexically_normal();
  return real.has_filename() ? real : real.parent_path();
}

std::optional<std::string> path_within(std::string_view path, std::string_view directory) {
  if (directory.empty() || !path.starts_with(directory)) return std::nullopt;
  if (path.size() == directory.size()) return ".";
  if (directory == "/") return std::string(path.substr(1));
  if (path[directory.size()] != '/') return std::nullopt;
  return std::string(path.substr(directory.size() + 1));
}

bool is_on_network(const fs::path& directory) {
  // NFS, GPFS, Lustre, SMB, CIFS, SMB2, Ceph, BeeGFS, PanFS, AFS, 9p and FUSE.
  constexpr std::array<std::uint32_t, 12> kinds{0x6969,     0x47504653, 0x0BD00BD0, 0x517B,     0xFF534D42, 0xFE534D42,
                                                0x00C36400, 0x19830326, 0xAAD7AAEA, 0x5346414F, 0x01021997, 0x65735546};
  struct statfs status {};
  return ::statfs(directory.c_str(), &status) == 0 &&
         std::ranges::find(kinds, static_cast<std::uint32_t>(status.f_type)) != kinds.end();
}

Descriptor lock_file(const fs::path& path, bool wait) {
  Descriptor file(::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  if (!file) throw_errno("cannot open " + path.string());
  if (::flock(file.get(), wait ? LOCK_EX : LOCK_EX | LOCK_NB) == 0) return file;
  if (errno != EWOULDBLOCK) throw_errno("cannot lock " + path.string());
  return {};
}

Descriptor share_lock(const fs::path& path) {
  Descriptor file(::open(path.c_str(), O_RDONLY | O_CREAT | O_CLOEXEC, 0666));
  if (!file || ::flock(file.get(), LOCK_SH) != 0) return {};
  return file;
}

bool is_locked(const fs::path& path) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  return file && ::flock(file.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

TemporaryDirectory::TemporaryDirectory(const std::string& prefix, const fs::path& parent) {
  std::string name = (parent / (prefix + "XXXXXX")).string();
  if (::mkdtemp(name.data()) == nullptr) throw_errno("cannot make the directory " + name);
  path_ = real_path(name);
}

TemporaryDirectory::~TemporaryDirectory() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace regblame::system
