#include "daemon/workspace.hpp"

#include <algorithm>

namespace regblame::daemon {

using system::path_within;
using system::stamp_of;

namespace {

/// What a directory of a compile's inputs is to the project.
struct InputDirectory {
  const ResolvedPath* resolved = nullptr;
  bool of_system = false;
};

/// Two paths of one file, less the ending that they share.
DirectoryAlias alias_for(const std::string& spelt, const std::string& name) {
  fs::path alias = fs::path(spelt).lexically_normal();
  fs::path directory = name;
  while (!directory.empty() && alias.filename() == directory.filename()) {
    alias = alias.parent_path();
    directory = directory.parent_path();
  }
  return {.alias = alias, .directory = directory};
}

bool shapes_git(const std::string& variable) {
  return variable == "PATH" || variable == "HOME" || variable == "XDG_CONFIG_HOME" || variable == "LD_LIBRARY_PATH" ||
         variable == "SUDO_UID" || variable.starts_with("GIT_CONFIG_");
}

}  // namespace

bool Workspace::has_git() {
  const std::scoped_lock lock(mutex_);
  return files_.has_git();
}

std::string Workspace::head() {
  const std::scoped_lock lock(mutex_);
  return files_.head();
}

bool Workspace::add_links(const ResolvedPath& path, Files& inside) {
  bool are_tracked = true;
  for (const std::string& link : path.links) {
    const auto name = path_within(link, root_.native());
    Entry* const entry = name && files_.tracked().contains(*name) ? files_.look_at(*name) : nullptr;
    if (entry != nullptr) inside.push_back(entry);
    are_tracked = are_tracked && entry != nullptr;
  }
  return are_tracked;
}

/// A depfile may list each name that a #line gives, whether or not there is such a file.
bool Workspace::is_named_by_a_line_directive(const std::string& path, const Files& files) const {
  const std::string ending = std::string(file_name(path)) + '"';
  const auto names_it = [&](std::string_view line) {
    return trim(line).starts_with('#') && contains(line, ending) &&
           !contains(line.substr(0, line.find('"')), "include");
  };
  return std::ranges::any_of(files, [&](const Entry* entry) {
    const std::string text =
        entry->second.stamp.regular ? system::read_file_if_present(root_ / entry->first).value_or("") : "";
    return contains(text, ending) && std::ranges::any_of(lines_of(text), names_it);
  });
}

std::string Workspace::name_of(const std::string& path, const Directories& directories) const {
  if (auto inside = path_within(path, root_.native())) return std::move(*inside);
  return path_within(path, directories.build_tree) ? fs::path(path).lexically_relative(root_).string() : path;
}

Inputs Workspace::inputs(const Strings& files, const Directories& directories, std::int64_t started_at) {
  const std::scoped_lock lock(mutex_);
  files_.refresh_tracked();
  const bool toolkit_is_conda = !directories.toolkit.empty() && system::is_present(directories.toolkit + "/conda-meta");
  PathResolver resolver(started_at);
  std::string directory_spelt = "\n";
  InputDirectory directory;
  Inputs found;
  Files inside;
  Files generated;
  Strings missing;
  for (const std::string& spelt : files) {
    const std::size_t slash = spelt.rfind('/');
    if (spelt.compare(0, slash, directory_spelt) != 0) {
      directory_spelt = spelt.substr(0, slash);
      directory.resolved = &resolver.directory(directory_spelt);
      directory.of_system = is_system_directory(directory.resolved->real, directories, toolkit_is_conda);
    }
    if (directory.of_system) continue;
    const ResolvedPath path = resolver.entry(*directory.resolved, std::string_view(spelt).substr(slash + 1));
    const std::string name = name_of(path.real, directories);
    if (!path.stamp) {
      missing.push_back(name);
      continue;
    }
    if (path.rerouted || changed_since(*path.stamp, started_at)) found.edited = name;
    const bool in_root = !name.starts_with('/') && !name.starts_with("../");
    const bool in_build_tree =
        directories.build_tree != directories.root && path_within(path.real, directories.build_tree);
    if (!in_root || (in_build_tree && !files_.tracked().contains(name))) {
      generated.push_back(files_.look_at(name, path.stamp));
    } else {
      inside.push_back(files_.look_at(name, path.stamp));
    }
    if (!add_links(path, inside) && in_root) found.aliases.insert(alias_for(spelt, name));
  }
  for (const std::string& name : missing) {
    if (!is_named_by_a_line_directive(name, inside) && !is_named_by_a_line_directive(name, generated))
      found.edited = name;
  }
  files_.sort_out(inside);
  const auto ignored =
      std::ranges::partition(inside, [](const Entry* entry) { return entry->second.committable == true; });
  generated.insert(generated.end(), ignored.begin(), ignored.end());
  inside.erase(ignored.begin(), ignored.end());

  Files fresh;
  std::ranges::copy_if(inside, std::back_inserter(fresh),
                       [](const Entry* entry) { return entry->second.blob.empty(); });
  files_.hash_with_neighbours(fresh);
  for (const Entry* const entry : fresh) {
    const auto& [path, file] = *entry;
    if (file.stamp.regular && stamp_of(root_ / path) != file.stamp) found.edited = path;  // while it was being hashed
  }
  std::ranges::sort(inside, {}, &Entry::first);
  inside.erase(std::unique(inside.begin(), inside.end()), inside.end());
  found.committable.reserve(inside.size());
  for (const Entry* const entry : inside) {
    found.committable.push_back(entry->first);
    found.digests.push_back(file_digest(entry->first, entry->second.blob));
  }
  for (Entry* const entry : generated) found.generated.emplace(entry->first, files_.content_of(*entry));
  return found;
}

Blobs Workspace::blobs(const Strings& paths) {
  const std::scoped_lock lock(mutex_);
  files_.refresh_tracked();
  Files present;
  for (const std::string& path : paths) {
    if (Entry* const entry =
            path.empty() || path.starts_with('/') || path.starts_with("../") ? nullptr : files_.look_at(path))
      present.push_back(entry);
  }
  files_.hash(present);
  Blobs found;
  for (const Entry* const entry : present) {
    if (!entry->second.blob.empty()) found.emplace(entry->first, entry->second.blob);
  }
  return found;
}

std::optional<Digest> Workspace::content(const std::string& path) {
  const std::scoped_lock lock(mutex_);
  Entry* const entry = files_.look_at(path, stamp_of(root_ / path));
  return entry != nullptr ? std::optional(files_.content_of(*entry)) : std::nullopt;
}

Blobs Workspace::flag_files(const Strings& globs) {
  const std::scoped_lock lock(mutex_);
  Blobs found;
  scanner_.scan(globs, &found);
  return found;
}

BuildConfigState Workspace::build_config(const Strings& globs, std::int64_t since) {
  const std::scoped_lock lock(mutex_);
  const BuildConfigScan& scan = scanner_.scan_since(globs, since);
  BuildConfigState state = scan.state;
  state.build_files_edited = changed_since(scan.newest_build_file, since);
  state.build_config_edited = changed_since(scan.newest, since);
  return state;
}

Digest Workspace::code(std::int64_t since) {
  const std::scoped_lock lock(mutex_);
  return scanner_.code_since(since);
}

Strings Workspace::untracked_scripts(const Strings& globs) {
  const std::scoped_lock lock(mutex_);
  return scanner_.scan(globs, nullptr).untracked;
}

TextList Workspace::scripts_naming(const Strings& words) {
  const std::scoped_lock lock(mutex_);
  return scanner_.scripts_naming(words);
}

Strings build_file_globs(Workspace& workspace) {
  try {
    return workspace.budget()->config.build_files;
  } catch (const analysis::FileError&) {
    return {};
  }
}

void set_inputs(Measurement& measurement, Inputs inputs) {
  Strings generated;
  for (const auto& [path, content] : inputs.generated) generated.push_back(generated_entry(content, path));
  measurement.inputs = TextList(std::move(inputs.committable));
  measurement.generated = TextList(std::move(generated));
  measurement.content = {};
  for (const Digest& digest : inputs.digests) measurement.content += digest;
  if (inputs.edited.empty()) return;
  measurement.content = unmatchable;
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
  shared.erase("LD_PRELOAD");  // a watcher of one build, such as Bear, is gone by the next
  return known_[key] = std::make_shared<Workspace>(system::Git(root, shared));
}

}  // namespace regblame::daemon
