#include "daemon/workspace.hpp"

#include <algorithm>

namespace regblame::daemon {

using system::path_within;
using system::stamp_of;

namespace {

/// What a folder of a compile's inputs is to the project.
struct InputFolder {
  const ResolvedPath* resolved = nullptr;
  bool of_system = false;
};

bool shapes_git(const std::string& variable) {
  return variable == "PATH" || variable == "HOME" || variable == "XDG_CONFIG_HOME" || variable == "LD_LIBRARY_PATH" ||
         variable == "SUDO_UID" || variable.starts_with("GIT_CONFIG_");
}

std::vector<std::optional<system::FileStamp>> stamps_of(const std::vector<fs::path>& paths) {
  std::vector<std::optional<system::FileStamp>> stamps;
  std::ranges::transform(paths, std::back_inserter(stamps), [](const fs::path& path) { return stamp_of(path); });
  return stamps;
}

}  // namespace

void Workspace::refresh_checkout() {
  auto found = system::checkout_around(root_);
  if (!git_.is_installed()) found.reset();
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
  untracked_.forget();
  flag_file_paths_.reset();
  setup_.began_at = 0;
  index_files_.clear();
  for (auto& [path, file] : files_) {
    file.committable.reset();
    if (file.has_crlf) file.blob.clear();
  }
  if (!checkout_) return;
  std::vector<fs::path> watched{checkout_->git_folder / "index", root_ / ".gitignore", root_ / ".gitattributes",
                                checkout_->common_folder / "config", checkout_->common_folder / "info/exclude"};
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
  if (file.stamp != *stamp || !file.settled) {
    file = {};
    file.stamp = *stamp;
    file.settled = is_settled(*stamp);
  }
  return &entry;
}

Workspace::Entry* Workspace::look_at(const std::string& path) {
  return look_at(path, system::own_stamp_of((root_.native() + "/" + path).c_str()));
}

void Workspace::add_links(const ResolvedPath& path, Files& inside) {
  for (const std::string& link : path.links) {
    const auto name = path_within(link, root_.native());
    if (Entry* const entry = name && tracked_.contains(*name) ? look_at(*name) : nullptr) inside.push_back(entry);
  }
}

/// nvcc lists each name that a #line gives, whether or not there is such a file.
bool Workspace::is_named_by_a_line_directive(const std::string& path, const Files& files) const {
  const std::string ending = std::string(core::file_name(path)) + '"';
  const auto names_it = [&](std::string_view line) {
    return core::trim(line).starts_with('#') && core::contains(line, ending) &&
           !core::contains(line.substr(0, line.find('"')), "include");
  };
  return std::ranges::any_of(files, [&](const Entry* entry) {
    const std::string text =
        entry->second.stamp.regular ? system::read_file_if_present(root_ / entry->first).value_or("") : "";
    return core::contains(text, ending) && std::ranges::any_of(core::lines_of(text), names_it);
  });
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
    for (const std::string& path : git_.in(owner).ignored(paths))
      files_[(owner / path).lexically_relative(root_).string()].committable = false;
  }
}

const core::Digest& Workspace::content_of(Entry& entry) {
  auto& [path, file] = entry;
  if (file.content) return *file.content;
  return file.content.emplace(
      core::digest_of(file.stamp.regular ? system::read_file_if_present(root_ / path).value_or("") : ""));
}

const core::Digest& Workspace::code_of(Entry& entry) {
  auto& [path, file] = entry;
  if (file.code) return *file.code;
  const std::string text = file.stamp.regular ? system::read_file_if_present(root_ / path).value_or("") : "";
  std::string code = path;
  for (const std::string_view line : core::effective_lines(text)) code.append("\n").append(line);
  return file.code.emplace(core::digest_of(code));
}

void Workspace::hash(const Files& files) {
  std::map<fs::path, Files> by_owner;
  std::map<fs::path, fs::path> owners;  // by folder
  for (Entry* const entry : files) {
    auto& [path, file] = *entry;
    if (!file.blob.empty()) continue;
    if (!checkout_) {
      file.blob = core::to_hex(content_of(*entry));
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
void Workspace::hash_in(const fs::path& owner, const Files& files) {
  constexpr std::int64_t cost_of_opening = 16 << 10;
  constexpr std::int64_t cost_of_asking = 8 << 20;
  std::int64_t cost = 0;
  for (const Entry* const entry : files) cost += cost_of_opening + entry->second.stamp.size;
  const system::Git git = git_.in(owner);
  const Blobs untouched = cost > cost_of_asking ? git.untouched_ids() : Blobs{};
  core::Strings paths;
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

std::string Workspace::name_of(const std::string& path, const core::Folders& folders) const {
  if (auto inside = path_within(path, root_.native())) return std::move(*inside);
  return path_within(path, folders.build_tree) ? fs::path(path).lexically_relative(root_).string() : path;
}

Inputs Workspace::inputs(const core::Strings& files, const core::Folders& folders, std::int64_t started_at) {
  const std::scoped_lock lock(mutex_);
  refresh_tracked();
  const bool toolkit_is_conda = !folders.toolkit.empty() && system::is_present(folders.toolkit + "/conda-meta");
  PathResolver resolver(started_at);
  std::string folder_spelt = "\n";
  InputFolder folder;
  Inputs found;
  Files inside;
  Files generated;
  core::Strings missing;
  for (const std::string& spelt : files) {
    const std::size_t slash = spelt.rfind('/');
    if (spelt.compare(0, slash, folder_spelt) != 0) {
      folder_spelt = spelt.substr(0, slash);
      folder.resolved = &resolver.folder(folder_spelt);
      folder.of_system = core::is_system_folder(folder.resolved->real, folders, toolkit_is_conda);
    }
    if (folder.of_system) continue;
    const ResolvedPath path = resolver.entry(*folder.resolved, std::string_view(spelt).substr(slash + 1));
    const std::string name = name_of(path.real, folders);
    if (!path.stamp) {
      missing.push_back(name);
      continue;
    }
    if (path.rerouted || changed_since(*path.stamp, started_at)) found.edited = name;
    const bool in_root = !name.starts_with('/') && !name.starts_with("../");
    const bool in_build_tree = folders.build_tree != folders.root && path_within(path.real, folders.build_tree);
    if (!in_root || (in_build_tree && !tracked_.contains(name))) {
      generated.push_back(look_at(name, path.stamp));
    } else {
      inside.push_back(look_at(name, path.stamp));
    }
    add_links(path, inside);
  }
  for (const std::string& name : missing) {
    if (!is_named_by_a_line_directive(name, inside) && !is_named_by_a_line_directive(name, generated))
      found.edited = name;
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
  refresh_tracked();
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
  Entry* const entry = look_at(path, stamp_of(root_ / path));
  return entry != nullptr ? std::optional(content_of(*entry)) : std::nullopt;
}

const Workspace::SetupScan& Workspace::scan_setup(const core::Strings& globs, Blobs* blobs) {
  SetupScan scan{};
  scan.began_at = system::now();
  scan.globs = globs;
  scan.state.setup = core::no_setup;
  if (!flag_file_paths_ || flag_file_paths_->first != globs) {
    core::Strings& paths = flag_file_paths_.emplace(globs, core::Strings{}).second;
    for (const auto& [path, id] : tracked_) {
      if (core::may_hold_flags(path) || core::is_extra_build_file(path, globs) || core::is_missing_submodule(path))
        paths.push_back(path);
    }
  }
  const auto count = [&](const std::string& path, const std::string& id, Entry* entry) {
    if (blobs != nullptr) blobs->emplace(path, id);
    if (core::is_missing_submodule(path)) return;
    const system::FileStamp stamp = entry != nullptr ? entry->second.stamp : system::FileStamp{};
    const auto is_newer = [&](const system::FileStamp& newest) {
      return changed_since(stamp, std::max<std::int64_t>(newest.changed_at, 1));
    };
    const bool is_extra = core::is_extra_build_file(path, globs);
    if (!is_extra || core::may_hold_flags(path)) scan.state.setup += core::file_digest(path, id);
    if (is_newer(scan.newest)) scan.newest = stamp;
    if (core::is_shell_script(path)) scan.shell_scripts.emplace(path, id);
    if (!is_extra && !core::is_build_file(path)) return;
    scan.state.build_files += core::file_digest(path, id);
    scan.state.build_code += entry != nullptr ? code_of(*entry) : core::file_digest(path, id);
    if (is_newer(scan.newest_build_file)) scan.newest_build_file = stamp;
  };
  const auto count_all = [&](const core::Strings& paths) {
    Files present;
    for (const std::string& path : paths) {
      if (Entry* const entry = core::is_missing_submodule(path) ? nullptr : look_at(path)) {
        present.push_back(entry);
      } else if (const auto left_out = tracked_.find(path); left_out != tracked_.end() && !left_out->second.empty()) {
        count(path, left_out->second, nullptr);
      }
    }
    hash(present);
    for (Entry* const entry : present) count(entry->first, entry->second.blob, entry);
  };
  count_all(flag_file_paths_->second);
  if (checkout_) scan.untracked = untracked_.find(globs, scan.state.setup);
  count_all(scan.untracked);
  return setup_ = std::move(scan);
}

Blobs Workspace::flag_files(const core::Strings& globs) {
  const std::scoped_lock lock(mutex_);
  refresh_tracked();
  Blobs found;
  scan_setup(globs, &found);
  return found;
}

SetupState Workspace::setup(const core::Strings& globs, std::int64_t since) {
  const std::scoped_lock lock(mutex_);
  refresh_tracked();
  const bool is_recent = since > 0 && setup_.began_at > since && setup_.globs == globs;
  const SetupScan& scan = is_recent ? setup_ : scan_setup(globs, nullptr);
  SetupState state = scan.state;
  state.build_files_edited = changed_since(scan.newest_build_file, since);
  state.setup_edited = changed_since(scan.newest, since);
  return state;
}

core::TextList Workspace::scripts_naming(const core::Strings& words) {
  const std::scoped_lock lock(mutex_);
  if (setup_.shell_scripts.empty()) return {};
  const auto [known, is_new] =
      scripts_naming_.try_emplace(core::Digest(setup_.state.setup) += core::TextList(words).digest());
  if (!is_new) return known->second;
  core::Strings entries;
  for (const auto& [path, id] : setup_.shell_scripts) {
    const std::string text = system::read_regular_file(root_ / path).value_or("");
    const auto names_one = [&](std::string_view line) {
      return std::ranges::any_of(words, [&](const std::string& word) { return core::contains(line, word); });
    };
    if (std::ranges::any_of(core::effective_lines(text), names_one))
      entries.push_back(core::generated_entry(core::file_digest(path, id), path));
  }
  return known->second = core::TextList(std::move(entries));
}

core::Strings Workspace::untracked_scripts(const core::Strings& globs) {
  const std::scoped_lock lock(mutex_);
  refresh_tracked();
  return scan_setup(globs, nullptr).untracked;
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
        core::Budget{core::parse_config(texts.first), core::parse_lock(texts.second),
                     [root = root_](const std::string& path) { return system::read_regular_file(root / path); }});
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

std::shared_ptr<Workspace> Workspaces::at(const std::string& root, const system::Environment& environment) {
  std::string key = root;
  for (const auto& [name, value] : environment) {
    if (shapes_git(name)) key.append(1, '\0').append(name).append("=").append(value);
  }
  const std::scoped_lock lock(mutex_);
  if (const auto known = known_.find(key); known != known_.end()) return known->second;
  constexpr std::size_t most_kept = 32;
  std::erase_if(known_, [](const auto& entry) { return !system::is_present(entry.second->root()); });
  if (known_.size() >= most_kept) known_.clear();
  system::Environment shared = environment;
  std::erase_if(shared, [](const auto& entry) { return entry.first.starts_with("GIT_") && !shapes_git(entry.first); });
  return known_[key] = std::make_shared<Workspace>(system::Git(root, shared));
}

}  // namespace regblame::daemon
