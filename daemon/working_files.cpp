#include "daemon/working_files.hpp"

#include <algorithm>

#include "toolchains/registry.hpp"

namespace regblame::daemon {

using system::path_within;
using system::stamp_of;

namespace {

std::vector<std::optional<system::FileStamp>> stamps_of(const std::vector<fs::path>& paths) {
  std::vector<std::optional<system::FileStamp>> stamps;
  std::ranges::transform(paths, std::back_inserter(stamps), [](const fs::path& path) { return stamp_of(path); });
  return stamps;
}

}  // namespace

void WorkingFiles::refresh_checkout() {
  auto found = system::checkout_around(root_);
  if (!git_.is_installed()) found.reset();
  if (found.has_value() != checkout_.has_value()) files_.clear();
  checkout_ = std::move(found);
}

bool WorkingFiles::has_git() {
  refresh_checkout();
  return checkout_.has_value();
}

std::string WorkingFiles::head() {
  refresh_checkout();
  if (!checkout_) return {};
  const fs::path& common = checkout_->common_directory;
  const std::string pointer = system::read_file(checkout_->git_directory / "HEAD");
  const Stamps stamps = stamps_of({checkout_->git_directory / "HEAD",
                                   common / between(pointer, "ref: ", "\n").value_or("HEAD"), common / "packed-refs",
                                   common / "reftable/tables.list", checkout_->git_directory / "reftable/tables.list"});
  if (stamps != head_stamps_) head_ = git_.find_commit("HEAD").value_or("");
  const bool settled = std::ranges::all_of(stamps, [](const auto& stamp) { return !stamp || is_settled(*stamp); });
  head_stamps_ = settled ? stamps : Stamps{};
  return head_;
}

void WorkingFiles::refresh_tracked() {
  refresh_checkout();
  if (checkout_ && !index_files_.empty() && stamps_of(index_files_) == index_stamps_) return;
  tracked_.clear();
  ++generation_;
  index_files_.clear();
  for (auto& [path, file] : files_) {
    file.committable.reset();
    if (file.has_crlf) file.blob.clear();
  }
  if (!checkout_) return;
  std::vector<fs::path> watched{checkout_->git_directory / "index", root_ / ".gitignore", root_ / ".gitattributes",
                                checkout_->common_directory / "config", checkout_->common_directory / "info/exclude"};
  index_stamps_ = stamps_of(watched);
  for (system::TreeEntry& entry : git_.tracked_files())
    tracked_.emplace_hint(tracked_.end(), std::move(entry.path), std::move(entry.id));
  const std::string submodules = system::read_file_if_present(root_ / ".gitmodules").value_or("");
  for (const std::string_view line : lines_of(submodules)) {
    const auto path = between(line, "path = ", "\n");
    if (!path) continue;
    const auto inner = system::checkout_at(root_ / *path);
    index_stamps_.push_back(
        stamp_of(watched.emplace_back(inner ? inner->git_directory / "index" : root_ / *path / ".git")));
  }
  index_files_ = std::move(watched);
}

WorkingFiles::Entry* WorkingFiles::look_at(const std::string& path, const std::optional<system::FileStamp>& stamp) {
  if (!stamp) return nullptr;
  Entry& entry = *files_.try_emplace(path).first;
  File& file = entry.second;
  if (file.stamp != *stamp || !file.settled) {
    file = {};
    file.stamp = *stamp;
    file.settled = is_settled(*stamp);
  }
  return &entry;
}

WorkingFiles::Entry* WorkingFiles::look_at(const std::string& path) {
  return look_at(path, system::own_stamp_of((root_.native() + "/" + path).c_str()));
}

fs::path WorkingFiles::owner_of(const std::string& path) const {
  const auto owner = system::checkout_around((root_ / path).parent_path());
  return owner ? owner->root : root_;
}

/// Decides whether each file inside the root is one that a commit must hold.
void WorkingFiles::sort_out(const Files& files) {
  std::map<fs::path, Strings> untracked;
  for (Entry* const entry : files) {
    auto& [path, file] = *entry;
    if (file.committable) continue;
    file.committable = true;
    if (!checkout_ || tracked_.contains(path)) continue;
    const fs::path owner = owner_of(path);
    const std::string directory = path_within(owner.native(), root_.native()).value_or(".") + "/";
    const auto inside = tracked_.lower_bound(directory);
    // A clone that is no submodule is a fetched dependency.
    file.committable = owner == checkout_->root || (inside != tracked_.end() && inside->first.starts_with(directory));
    if (*file.committable) untracked[owner].push_back((root_ / path).lexically_relative(owner).string());
  }
  for (const auto& [owner, paths] : untracked) {
    for (const std::string& path : git_.in(owner).ignored(paths))
      files_[(owner / path).lexically_relative(root_).string()].committable = false;
  }
}

const Digest& WorkingFiles::content_of(Entry& entry) {
  auto& [path, file] = entry;
  if (file.content) return *file.content;
  std::string text = file.stamp.regular ? system::read_file_if_present(root_ / path).value_or("") : "";
  return file.content.emplace(digest_of(toolchains::lasting_content(path, std::move(text))));
}

const Digest& WorkingFiles::code_of(Entry& entry) {
  auto& [path, file] = entry;
  if (file.code) return *file.code;
  const std::string text = file.stamp.regular ? system::read_file_if_present(root_ / path).value_or("") : "";
  std::string code = path;
  for (const std::string_view line : effective_lines(text)) code.append("\n").append(line);
  return file.code.emplace(digest_of(code));
}

void WorkingFiles::hash(const Files& files) {
  std::map<fs::path, Files> by_owner;
  std::map<fs::path, fs::path> owners;  // by directory
  for (Entry* const entry : files) {
    auto& [path, file] = *entry;
    if (!file.blob.empty()) continue;
    if (!checkout_) {
      file.blob = to_hex(content_of(*entry));
    } else if (file.stamp.link) {
      file.blob = git_.line({"hash-object", "--stdin"}, fs::read_symlink(root_ / path).string());
    } else if (file.stamp.regular) {
      const auto [owner, is_new] = owners.try_emplace(fs::path(path).parent_path());
      if (is_new) owner->second = owner_of(path);
      by_owner[owner->second].push_back(entry);
    }
  }
  for (const auto& [owner, batch] : by_owner) hash_in(owner, batch);
}

/// Where there is much to read, the index spares it for the files that are untouched.
void WorkingFiles::hash_in(const fs::path& owner, const Files& files) {
  constexpr std::int64_t cost_of_opening = 16 << 10;
  constexpr std::int64_t cost_of_asking = 8 << 20;
  std::int64_t cost = 0;
  for (const Entry* const entry : files) cost += cost_of_opening + entry->second.stamp.size;
  const system::Git git = git_.in(owner);
  const Blobs untouched = cost > cost_of_asking ? git.untouched_ids() : Blobs{};
  Strings paths;
  std::vector<File*> waiting;
  for (Entry* const entry : files) {
    std::string path = (root_ / entry->first).lexically_relative(owner).string();
    if (const auto known = untouched.find(path); known != untouched.end()) {
      entry->second.blob = known->second;
      continue;
    }
    paths.push_back(std::move(path));
    waiting.push_back(&entry->second);
  }
  const std::vector<system::HashedFile> hashed = git.hash_files(paths);
  for (std::size_t at = 0; at < waiting.size(); ++at) {
    waiting[at]->blob = hashed[at].id;
    waiting[at]->has_crlf = hashed[at].has_crlf;
  }
}

/// Starting git costs as much as hashing dozens of sources, and a build soon asks for those beside this one.
void WorkingFiles::hash_with_neighbours(const Files& files) {
  constexpr std::size_t most_neighbours = 64;
  constexpr std::int64_t largest_neighbour = 64 << 10;
  if (files.empty()) return;
  Files more = files;
  const fs::path suffix = fs::path(files.front()->first).extension();
  auto next = tracked_.upper_bound(files.front()->first);
  for (std::size_t count = 0; count < most_neighbours && next != tracked_.end(); ++count, ++next) {
    if (!next->first.ends_with(suffix.native()) || files_.contains(next->first)) continue;
    Entry* const entry = look_at(next->first);
    if (entry != nullptr && entry->second.stamp.size <= largest_neighbour) more.push_back(entry);
  }
  try {
    hash(more);
  } catch (const std::runtime_error&) {
    hash(files);  // a neighbour that cannot be read is not this compile's trouble
  }
}

}  // namespace regblame::daemon
