#include "daemon/workspace.hpp"

#include <algorithm>

namespace regblame::daemon {

using system::path_within;
using system::stamp_of;

namespace {

constexpr std::int64_t second = 1'000'000'000;

/// A file written twice within one tick of the file system's clock keeps its stamp.
bool is_settled(const system::FileStamp& stamp) {
  const std::int64_t tick = stamp.changed_at % second == 0 ? 2 * second : second / 50;
  return std::abs(system::now() - stamp.changed_at) > tick;
}

/// A time in the future comes from a file server's clock, and says nothing.
bool changed_since(const system::FileStamp& stamp, std::int64_t time) {
  return time > 0 && stamp.changed_at > time && stamp.changed_at <= system::now();
}

bool is_system_header(const std::string& path, const core::Places& places) {
  if (path_within(path, places.toolkit) && !path_within(places.root, places.toolkit)) return true;
  return path.starts_with("/usr/") && !path_within(path, places.root) && !path_within(path, places.build_tree);
}

std::vector<std::optional<system::FileStamp>> stamps_of(const std::vector<fs::path>& paths) {
  std::vector<std::optional<system::FileStamp>> stamps;
  std::ranges::transform(paths, std::back_inserter(stamps), [](const fs::path& path) { return stamp_of(path); });
  return stamps;
}

}  // namespace

void Workspace::refresh_checkout() {
  auto found = system::checkout_around(root_);
  if (found && !checkout_ && !system::find_program("git")) found.reset();
  if (found.has_value() != checkout_.has_value()) files_.clear();
  checkout_ = std::move(found);
}

bool Workspace::has_git() {
  const std::scoped_lock lock(mutex_);
  refresh_checkout();
  return checkout_.has_value();
}

std::string Workspace::head() {
  const std::scoped_lock lock(mutex_);
  refresh_checkout();
  if (!checkout_) return {};
  const fs::path& common = checkout_->common_folder;
  const std::string pointer = system::read_file(checkout_->git_folder / "HEAD");
  const Stamps stamps = stamps_of(
      {checkout_->git_folder / "HEAD", common / core::between(pointer, "ref: ", "\n").value_or("HEAD"),
       common / "packed-refs", common / "reftable/tables.list", checkout_->git_folder / "reftable/tables.list"});
  if (stamps != head_stamps_) head_ = git_.find_commit("HEAD").value_or("");
  const bool settled = std::ranges::all_of(stamps, [](const auto& stamp) { return !stamp || is_settled(*stamp); });
  head_stamps_ = settled ? stamps : Stamps{};
  return head_;
}

void Workspace::refresh_tracked() {
  refresh_checkout();
  if (checkout_ && !index_files_.empty() && stamps_of(index_files_) == index_stamps_) return;
  tracked_.clear();
  build_file_paths_.reset();
  index_files_.clear();
  for (auto& [path, file] : files_) file.committable.reset();
  if (!checkout_) return;
  std::vector<fs::path> watched{checkout_->git_folder / "index", root_ / ".gitignore",
                                checkout_->common_folder / "info/exclude"};
  index_stamps_ = stamps_of(watched);
  for (system::TreeEntry& entry : git_.tracked_files())
    tracked_.emplace_hint(tracked_.end(), std::move(entry.path), std::move(entry.id));
  const std::string submodules = system::read_file_if_present(root_ / ".gitmodules").value_or("");
  for (const std::string_view line : core::lines_of(submodules)) {
    const auto path = core::between(line, "path = ", "\n");
    if (!path) continue;
    const auto inner = system::checkout_at(root_ / *path);
    index_stamps_.push_back(
        stamp_of(watched.emplace_back(inner ? inner->git_folder / "index" : root_ / *path / ".git")));
  }
  index_files_ = std::move(watched);
}

Workspace::Entry* Workspace::look_at(const std::string& path, const std::optional<system::FileStamp>& stamp) {
  if (!stamp) return nullptr;
  Entry& entry = *files_.try_emplace(path).first;
  File& file = entry.second;
  if (file.stamp != *stamp || !file.settled) file = {*stamp, "", std::nullopt, std::nullopt, is_settled(*stamp)};
  return &entry;
}

Workspace::Entry* Workspace::look_at(const std::string& path) {
  return look_at(path, stamp_of((path.starts_with('/') ? path : root_.native() + "/" + path).c_str()));
}

Workspace::Spelling Workspace::resolve(const std::string& spelt, std::uint64_t inode,
                                       const core::Places& places) const {
  const std::string real = system::real_path(spelt).string();
  Spelling spelling{inode,
                    &places,
                    is_system_header(real, places),
                    path_within(real, places.root).has_value(),
                    places.build_tree != places.root && path_within(real, places.build_tree),
                    name_of(real, places),
                    {}};
  if (real == spelt || spelling.of_system) return spelling;
  for (fs::path at = spelt; at.has_relative_path(); at = at.parent_path()) {
    std::error_code gone;
    if (!fs::is_symlink(at, gone)) continue;
    if (auto link = path_within((system::real_path(at.parent_path()) / at.filename()).native(), root_.native()))
      spelling.links.push_back(std::move(*link));
  }
  return spelling;
}

fs::path Workspace::owner_of(const std::string& path) const {
  const auto owner = system::checkout_around((root_ / path).parent_path());
  return owner ? owner->root : root_;
}

/// Decides whether each file inside the root is one that a commit must hold.
void Workspace::sort_out(const Files& files) {
  std::map<fs::path, core::Strings> untracked;
  for (Entry* const entry : files) {
    auto& [path, file] = *entry;
    if (file.committable) continue;
    file.committable = true;
    if (!checkout_ || tracked_.contains(path)) continue;
    const fs::path owner = owner_of(path);
    const std::string folder = path_within(owner.native(), root_.native()).value_or(".") + "/";
    const auto inside = tracked_.lower_bound(folder);
    // A clone that is no submodule is a fetched dependency.
    file.committable = owner == checkout_->root || (inside != tracked_.end() && inside->first.starts_with(folder));
    if (*file.committable) untracked[owner].push_back((root_ / path).lexically_relative(owner).string());
  }
  for (const auto& [owner, paths] : untracked) {
    for (const std::string& path : system::Git(owner).ignored(paths))
      files_[(owner / path).lexically_relative(root_).string()].committable = false;
  }
}

const core::Digest& Workspace::content_of(Entry& entry) {
  auto& [path, file] = entry;
  if (file.content) return *file.content;
  return file.content.emplace(
      core::digest_of(file.stamp.regular ? system::read_file_if_present(root_ / path).value_or("") : ""));
}

void Workspace::hash(const Files& files) {
  std::map<fs::path, std::pair<core::Strings, std::vector<File*>>> by_owner;
  for (Entry* const entry : files) {
    auto& [path, file] = *entry;
    if (!file.blob.empty()) continue;
    const fs::path whole = root_ / path;
    if (!checkout_) {
      file.blob = core::to_hex(content_of(*entry));
    } else if (fs::is_symlink(whole)) {
      file.blob = git_.line({"hash-object", "--stdin"}, fs::read_symlink(whole).string());
    } else if (file.stamp.regular) {
      const fs::path owner = owner_of(path);
      by_owner[owner].first.push_back(whole.lexically_relative(owner).string());
      by_owner[owner].second.push_back(&file);
    }
  }
  for (const auto& [owner, batch] : by_owner) {
    const core::Strings ids = system::Git(owner).blob_ids(batch.first);
    for (std::size_t at = 0; at < batch.second.size(); ++at) batch.second[at]->blob = ids.at(at);
  }
}

/// Starting git costs as much as hashing dozens of sources, and a build soon asks for those beside this one.
void Workspace::hash_with_neighbours(const Files& files) {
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

std::string Workspace::name_of(const std::string& path, const core::Places& places) const {
  if (auto inside = path_within(path, root_.native())) return std::move(*inside);
  return path_within(path, places.build_tree) ? fs::path(path).lexically_relative(root_).string() : path;
}

Inputs Workspace::inputs(const core::Strings& files, const core::Places& places, std::int64_t started_at) {
  const std::scoped_lock lock(mutex_);
  refresh_tracked();
  const auto known = std::ranges::find(places_, places);
  const core::Places& lasting = known != places_.end() ? *known : places_.emplace_back(places);
  Inputs found;
  Files inside;
  Files generated;
  for (const std::string& spelt : files) {
    Spelling& spelling = spellings_[spelt];
    if (spelling.places == &lasting && spelling.of_system) continue;
    const auto stamp = stamp_of(spelt.c_str());
    const std::uint64_t inode = stamp ? stamp->inode : 0;
    if (spelling.places != &lasting || spelling.inode != inode) spelling = resolve(spelt, inode, lasting);
    if (spelling.of_system) continue;
    if (!stamp || changed_since(*stamp, started_at)) found.edited = spelling.name;
    if (!stamp) continue;
    const bool is_generated = !spelling.in_root || (spelling.in_build_tree && !tracked_.contains(spelling.name));
    (is_generated ? generated : inside).push_back(look_at(spelling.name, stamp));
    for (const std::string& link : spelling.links) {
      if (Entry* const linked = tracked_.contains(link) ? look_at(link) : nullptr) inside.push_back(linked);
    }
  }
  sort_out(inside);
  const auto ignored =
      std::ranges::partition(inside, [](const Entry* entry) { return entry->second.committable == true; });
  generated.insert(generated.end(), ignored.begin(), ignored.end());
  inside.erase(ignored.begin(), ignored.end());

  Files fresh;
  std::ranges::copy_if(inside, std::back_inserter(fresh),
                       [](const Entry* entry) { return entry->second.blob.empty(); });
  hash_with_neighbours(fresh);
  for (const Entry* const entry : fresh) {
    const auto& [path, file] = *entry;
    if (file.stamp.regular && stamp_of(root_ / path) != file.stamp) found.edited = path;  // while it was being hashed
  }
  std::ranges::sort(inside, {}, &Entry::first);
  inside.erase(std::unique(inside.begin(), inside.end()), inside.end());
  found.committable.reserve(inside.size());
  for (const Entry* const entry : inside) {
    found.committable.push_back(entry->first);
    found.digests.push_back(core::file_digest(entry->first, entry->second.blob));
  }
  for (Entry* const entry : generated) found.generated.emplace(entry->first, content_of(*entry));
  return found;
}

Blobs Workspace::blobs(const core::Strings& paths) {
  const std::scoped_lock lock(mutex_);
  refresh_checkout();
  Files present;
  for (const std::string& path : paths) {
    if (Entry* const entry = path.empty() || path.starts_with('/') || path.starts_with("../") ? nullptr : look_at(path))
      present.push_back(entry);
  }
  hash(present);
  Blobs found;
  for (const Entry* const entry : present) {
    if (!entry->second.blob.empty()) found.emplace(entry->first, entry->second.blob);
  }
  return found;
}

std::optional<core::Digest> Workspace::content(const std::string& path) {
  const std::scoped_lock lock(mutex_);
  Entry* const entry = look_at(path);
  return entry != nullptr ? std::optional(content_of(*entry)) : std::nullopt;
}

Blobs Workspace::build_files(const core::Strings& globs, std::int64_t started_at, bool* edited) {
  const std::scoped_lock lock(mutex_);
  refresh_tracked();
  if (!build_file_paths_ || build_file_paths_->first != globs) {
    core::Strings& paths = build_file_paths_.emplace(globs, core::Strings{}).second;
    for (const auto& [path, id] : tracked_) {
      if (core::is_build_file(path) || core::is_extra_build_file(path, globs)) paths.push_back(path);
    }
  }
  Blobs found;
  Files present;
  for (const std::string& path : build_file_paths_->second) {
    if (Entry* const entry = look_at(path)) {
      present.push_back(entry);
      if (edited != nullptr && changed_since(entry->second.stamp, started_at)) *edited = true;
    } else if (!tracked_[path].empty()) {
      found.emplace(path, tracked_[path]);
    }
  }
  hash(present);
  for (const Entry* const entry : present) found.emplace(entry->first, entry->second.blob);
  return found;
}

core::Strings Workspace::tracked_under(const std::string& folder) {
  const std::scoped_lock lock(mutex_);
  refresh_tracked();
  core::Strings paths;
  const std::string prefix = folder == "." ? "" : folder + "/";
  for (auto at = tracked_.lower_bound(prefix); at != tracked_.end() && at->first.starts_with(prefix); ++at)
    paths.push_back(at->first);
  return paths;
}

std::shared_ptr<const core::Budget> Workspace::budget() {
  const auto text_of = [&](const char* name, std::size_t limit) {
    try {
      if (const auto stamp = stamp_of(root_ / name); stamp && !stamp->regular)
        throw std::runtime_error("it is not a regular file");
      return system::read_file_if_present(root_ / name, limit).value_or("");
    } catch (const std::exception& error) {
      throw core::FileError(name, error.what());
    }
  };
  std::pair texts(text_of(core::config_name, core::largest_config), text_of(core::lock_name, core::largest_lock));
  const std::scoped_lock lock(mutex_);
  if (!budget_ || texts != budget_texts_) {
    budget_ = std::make_shared<const core::Budget>(
        core::Budget{core::parse_config(texts.first), core::parse_lock(texts.second)});
    budget_texts_ = std::move(texts);
  }
  return budget_;
}

core::Strings build_file_globs(Workspace& workspace) {
  try {
    return workspace.budget()->config.build_files;
  } catch (const core::FileError&) {
    return {};
  }
}

core::Digest sum_of(const Blobs& blobs) {
  core::Digest sum;
  for (const auto& [path, id] : blobs) sum += core::file_digest(path, id);
  return sum;
}

void set_inputs(core::Measurement& measurement, Inputs inputs) {
  core::Strings generated;
  for (const auto& [path, content] : inputs.generated) generated.push_back(core::generated_entry(content, path));
  measurement.inputs = core::TextList(std::move(inputs.committable));
  measurement.generated = core::TextList(std::move(generated));
  measurement.content = {};
  for (const core::Digest& digest : inputs.digests) measurement.content += digest;
  if (inputs.edited.empty()) return;
  measurement.content = core::unmatchable;
  measurement.problem = inputs.edited + " changed during its last compile";
}

std::shared_ptr<Workspace> Workspaces::at(const std::string& root) {
  const std::scoped_lock lock(mutex_);
  if (!known_.contains(root)) {
    std::erase_if(known_, [](const auto& entry) { return !system::is_present(entry.first); });
    known_[root] = std::make_shared<Workspace>(root);
  }
  return known_[root];
}

}  // namespace regblame::daemon
