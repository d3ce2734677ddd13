#include "daemon/untracked_scripts.hpp"

#include <algorithm>

#include "daemon/path_resolver.hpp"
#include "model/file_kinds.hpp"

namespace regblame::daemon {
namespace {

/// A build tool reads these without being told to.
bool is_entry_point(std::string_view name) {
  return name == "Makefile" || name == "makefile" || name == "GNUmakefile" || name == "CMakeLists.txt" ||
         name == "meson.build" || name == "build.ninja" || name == "setup.py";
}

bool is_generated_directory(const fs::path& directory) {
  return std::ranges::any_of(std::initializer_list<const char*>{"CMakeCache.txt", "build.ninja", "meson-info",
                                                                "config.status", "pyvenv.cfg", ".git"},
                             [&](const char* mark) { return system::is_present(directory / mark); });
}

}  // namespace

void UntrackedScripts::forget() {
  directories_.clear();
  ignored_.clear();
}

const UntrackedScripts::Directory& UntrackedScripts::read(const std::string& prefix, bool is_new) {
  Directory& directory = directories_[prefix];
  const std::string path = git_.root().native() + "/" + prefix;
  const system::FileStamp stamp = system::stamp_of(path.c_str()).value_or(system::FileStamp{});
  if (directory.settled && directory.stamp == stamp) return directory;
  directory = {
      .stamp = stamp, .settled = is_settled(stamp), .scripts = {}, .tracked_directories = {}, .new_directories = {}};
  if (is_new ? is_generated_directory(path) : !prefix.empty() && system::is_present(path + ".git")) return directory;
  for (const system::DirectoryEntry& entry : system::entries_of(path)) {
    if (!entry.is_directory && !is_script(entry.name) && globs_.empty()) continue;
    const std::string name = prefix + entry.name;
    if (!entry.is_directory) {
      if (!tracked_.contains(name) && (is_script(name) || is_extra_build_file(name, globs_)))
        directory.scripts.push_back(name);
      continue;
    }
    const auto inside = tracked_.lower_bound(name + "/");
    if (inside != tracked_.end() && inside->first.starts_with(name + "/")) {
      directory.tracked_directories.push_back(name);
    } else if (entry.name != ".git") {
      directory.new_directories.push_back(name);
    }
  }
  return directory;
}

bool UntrackedScripts::is_named(const std::string& word) {
  if (words_) return words_->contains(word);
  words_.emplace();
  for (const auto& [path, id] : tracked_) {
    if (!is_build_file(path) && !is_shell_script(path) && !is_extra_build_file(path, globs_)) continue;
    if (!fs::is_regular_file(git_.root() / path)) continue;
    const std::string text = system::read_file(git_.root() / path);
    for (const std::string_view line : effective_lines(text)) {
      for (std::string& part : split(line, " \t\"'`(),;:=/[]{}<>")) words_->insert(std::move(part));
    }
  }
  return words_->contains(word);
}

bool UntrackedScripts::is_in_use(const std::string& path, bool in_new_directory) {
  if (is_extra_build_file(path, globs_)) return true;
  if (tracked_.contains(path + ".in") || tracked_.contains(path + ".am")) return false;  // configure wrote it
  const std::string name(file_name(path));
  if (!is_build_file(name)) return is_named(name);
  if (in_new_directory || is_entry_point(name)) return true;
  const std::string suffix(extension(name));
  return is_named(name) || is_named("*" + suffix) ||
         (suffix == ".cmake" && is_named(name.substr(0, name.size() - suffix.size())));
}

void UntrackedScripts::drop_ignored(Strings& paths) {
  Strings unknown;
  std::ranges::copy_if(paths, std::back_inserter(unknown),
                       [&](const std::string& path) { return !ignored_.contains(path); });
  const Strings ignored = git_.ignored(unknown);
  for (const std::string& path : unknown) ignored_[path] = false;
  for (const std::string& path : ignored) ignored_[path] = true;
  std::erase_if(paths, [&](const std::string& path) { return ignored_[path]; });
}

void UntrackedScripts::walk(const std::string& prefix, bool is_new, Strings& found) {
  const Directory& directory = read(prefix, is_new);
  std::ranges::copy_if(directory.scripts, std::back_inserter(found),
                       [&](const std::string& path) { return is_in_use(path, is_new); });
  for (const std::string& inner : directory.tracked_directories) walk(inner + "/", false, found);
  Strings named;
  std::ranges::copy_if(directory.new_directories, std::back_inserter(named),
                       [&](const std::string& path) { return is_named(std::string(file_name(path))); });
  drop_ignored(named);
  for (const std::string& inner : named) walk(inner + "/", true, found);
}

Strings UntrackedScripts::find(const Strings& globs, const Digest& build_config) {
  if (globs != globs_) forget();
  if (globs != globs_ || build_config != build_config_) words_.reset();
  globs_ = globs;
  build_config_ = build_config;
  Strings found;
  // CMake, run in the source tree, writes build files all over it.
  if (!system::is_present(git_.root() / "CMakeCache.txt")) walk("", false, found);
  drop_ignored(found);
  return found;
}

}  // namespace regblame::daemon
