#include "engines/bisect/dependencies.hpp"

#include <algorithm>

#include "model/file_kinds.hpp"

namespace regblame::engines {
namespace {

std::map<std::string, std::string> pins_at(const system::Git& git, const std::string& commit) {
  std::map<std::string, std::string> pins;
  for (const system::TreeEntry& entry : git.entries(commit.empty() ? "HEAD" : commit)) {
    if (!entry.submodule || !system::checkout_at(git.root() / entry.path)) continue;
    const auto pin = git.in(git.root() / entry.path).find_commit(commit.empty() ? "HEAD" : entry.id);
    if (pin) pins[entry.path] = *pin;
  }
  return pins;
}

/// The only commit of the dependency that any of the words names.
std::optional<std::string> commit_named(const system::Git& dependency, const std::set<std::string>& words) {
  std::string questions;
  for (const std::string& word : words) questions += word + "^{commit}\n";
  std::set<std::string> commits;
  for (const std::string& line :
       system::split_output(dependency.attempt({"cat-file", "--batch-check=%(objectname)"}, questions).out, '\n')) {
    if (!contains(line, " ")) commits.insert(line);
  }
  return commits.size() == 1 ? std::optional(*commits.begin()) : std::nullopt;
}

std::optional<PinMove> pin_move(const system::Git& git, const std::string& commit, const std::string& path) {
  Strings command{"diff", "--no-color", "--no-ext-diff", "--no-prefix", "--no-renames", "--unified=0", "HEAD"};
  if (!commit.empty()) {
    command.back() = commit + "^";
    command.push_back(commit);
  }
  const std::string diff = git.attempt(command).out;
  std::set<std::string> removed;
  std::set<std::string> added;
  bool is_script = false;
  for (const std::string_view line : lines_of(diff)) {
    if (line.starts_with("+++ ")) is_script = may_hold_flags(trim(line.substr(4)));
    if (!is_script || line.starts_with("+++ ") || line.starts_with("--- ") || !(line[0] == '+' || line[0] == '-'))
      continue;
    const Strings words = split(line.substr(1), " \t\r\n\"'`()[]{}<>=,;:@#^~$");
    std::set<std::string>& side = line[0] == '+' ? added : removed;
    side.insert(words.begin(), words.end());
  }
  const std::set<std::string> old_words = removed;
  std::erase_if(removed, [&](const std::string& word) { return added.contains(word); });
  std::erase_if(added, [&](const std::string& word) { return old_words.contains(word); });
  const system::Git dependency = git.in(git.root() / path);
  const auto from = commit_named(dependency, removed);
  const auto to = commit_named(dependency, added);
  if (!from || !to || from == to) return std::nullopt;
  return PinMove{.commit = commit, .upstream = {.path = path, .from = *from, .to = *to}};
}

}  // namespace

std::vector<analysis::Upstream> moved_submodules(const system::Git& git, const std::string& good,
                                                 const std::string& bad, const std::set<std::string>& files) {
  std::vector<analysis::Upstream> moved;
  if (!system::is_present(git.root() / ".gitmodules")) return moved;
  const std::map<std::string, std::string> before = pins_at(git, good);
  for (const auto& [path, pin] : pins_at(git, bad)) {
    const auto first = files.lower_bound(path + "/");
    const bool is_read = first != files.end() && first->starts_with(path + "/");
    if (is_read && before.contains(path) && before.at(path) != pin)
      moved.push_back({.path = path, .from = before.at(path), .to = pin});
  }
  return moved;
}

std::vector<PinMove> pin_moves(const system::Git& git, const Strings& commits, const Strings& files) {
  for (const std::string& file : files) {
    const auto checkout = system::checkout_around((git.root() / file).lexically_normal().parent_path());
    const auto path = checkout ? system::path_within(checkout->root.native(), git.root().native()) : std::nullopt;
    if (!path || *path == ".") continue;
    std::vector<PinMove> moves;
    for (const std::string& commit : commits) {
      if (auto move = pin_move(git, commit, *path)) moves.push_back(std::move(*move));
    }
    return moves;
  }
  return {};
}

replay::Version with_dependency_at(replay::Version version, const system::Git& git, const std::string& path,
                                   const std::string& commit, const std::set<std::string>& files) {
  constexpr std::size_t largest_header = 64 << 20;
  const auto top_of = [](const std::string& inside) {
    return contains(inside, "/") ? inside.substr(0, inside.find('/')) : "";
  };
  std::set<std::string> top_directories;
  for (const std::string& file : files) {
    const auto inside = system::path_within(file, path);
    if (!inside) continue;
    top_directories.insert(top_of(*inside));
    version.overlay[file] = std::nullopt;
  }
  const system::Git dependency = git.in(git.root() / path);
  std::vector<system::TreeEntry> entries = dependency.files(commit);
  std::erase_if(entries, [&](const system::TreeEntry& entry) {
    const bool is_like_a_header = may_be_compiled_or_included(entry.path) || extension(entry.path).empty() ||
                                  files.contains(path + "/" + entry.path);
    return !is_like_a_header || !top_directories.contains(top_of(entry.path)) || is_missing_submodule(entry.path);
  });
  Strings texts = dependency.blobs(entries, largest_header);
  for (std::size_t at = 0; at < entries.size(); ++at)
    version.overlay[path + "/" + entries[at].path] = std::move(texts[at]);
  return version;
}

}  // namespace regblame::engines
