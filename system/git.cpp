#include "system/git.hpp"

#include <array>

#include "system/checkout.hpp"

namespace regblame::system {
namespace {

constexpr std::string_view submodule_mode = "160000";

std::string id_or_nothing(const std::string& id) {
  return id.find_first_not_of('0') == std::string::npos ? "" : id;
}

/// In C's quotes, the only way to hand hash-object a path with a line break.
std::string quoted_line(const std::string& path) {
  std::string line = "\"";
  for (const char c : path) {
    if (c == '"' || c == '\\' || c == '\n') line += '\\';
    line += c == '\n' ? 'n' : c;
  }
  return line + "\"\n";
}

}  // namespace

std::vector<std::string> split_output(std::string_view output, char separator) {
  std::vector<std::string> pieces;
  while (!output.empty()) {
    const std::size_t end = std::min(output.find(separator), output.size());
    pieces.emplace_back(output.substr(0, end));
    output.remove_prefix(std::min(end + 1, output.size()));
  }
  return pieces;
}

Outcome Git::attempt(std::vector<std::string> arguments, std::string input, const Environment& more) const {
  arguments.insert(arguments.begin(), {"git", "--no-optional-locks", "-c", "core.fsmonitor="});
  Environment environment = current_environment();
  // Set inside hooks, where they would point every call at the hook's repository.
  for (const char* name :
       {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX", "GIT_DIFF_OPTS"})
    environment.erase(name);
  environment["GIT_FLUSH"] = "0";
  for (const auto& [name, value] : more) environment[name] = value;
  return run({std::move(arguments), root_, std::move(environment), std::move(input)});
}

std::string Git::output(std::vector<std::string> arguments, std::string input) const {
  const std::string verb = arguments.at(0);
  Outcome outcome = attempt(std::move(arguments), std::move(input));
  if (outcome.status != 0) {
    throw std::runtime_error("git " + verb + " failed: " + outcome.err.substr(0, outcome.err.find('\n')));
  }
  return std::move(outcome.out);
}

std::string Git::line(std::vector<std::string> arguments, std::string input) const {
  const std::string text = output(std::move(arguments), std::move(input));
  return text.substr(0, text.find('\n'));
}

std::optional<std::string> Git::find_commit(const std::string& revision) const {
  const Outcome found = attempt({"rev-parse", "--quiet", "--verify", "--end-of-options", revision + "^{commit}"});
  if (found.status > 1) throw std::runtime_error("git rev-parse failed: " + found.err.substr(0, found.err.find('\n')));
  if (found.status != 0) return std::nullopt;
  return found.out.substr(0, found.out.find('\n'));
}

std::string Git::commit(const std::string& revision) const {
  auto id = find_commit(revision);
  if (id) return *id;
  const bool shallow = line({"rev-parse", "--is-shallow-repository"}) == "true";
  throw std::runtime_error("'" + revision + "' is not a commit of this " +
                           (shallow ? "shallow clone; fetch it, with 'git fetch --unshallow'" : "repository"));
}

std::string Git::merge_base(const std::string& one, const std::string& other) const {
  const Outcome base = attempt({"merge-base", commit(one), commit(other)});
  if (base.status == 0) return base.out.substr(0, base.out.find('\n'));
  const bool shallow = line({"rev-parse", "--is-shallow-repository"}) == "true";
  throw std::runtime_error("'" + one + "' and '" + other + "' have no commit in common" +
                           (shallow ? " in this shallow clone; run 'git fetch --unshallow'" : ""));
}

std::vector<CommitNode> Git::first_parents(const std::string& tip, const std::string& stop) const {
  std::vector<std::string> arguments{"rev-list", "--first-parent", "--parents", tip};
  if (!stop.empty()) arguments.push_back("^" + stop);
  arguments.emplace_back("--");
  std::vector<CommitNode> commits;
  for (const std::string& row : split_output(output(arguments), '\n')) {
    const auto ids = split_output(row, ' ');
    commits.push_back({ids.at(0), {ids.begin() + 1, ids.end()}});
  }
  return commits;
}

std::vector<CommitDetails> Git::details(const std::vector<std::string>& commits) const {
  if (commits.empty()) return {};
  std::string input;
  for (const std::string& id : commits) input += id + "\n";
  const std::string text = output(
      {"rev-list", "--no-walk=unsorted", "--stdin", "--encoding=UTF-8", "--format=%x00%H%x00%aN%x00%as%x00%s%x00"},
      input);
  const auto fields = split_output(text, '\0');
  std::vector<CommitDetails> found;
  for (std::size_t at = 1; at + 3 < fields.size(); at += 5) {
    found.push_back({fields[at], fields[at + 1], fields[at + 2], fields[at + 3]});
  }
  return found;
}

std::vector<TreeEntry> Git::entries(const std::string& commit) const {
  std::vector<TreeEntry> found;
  for (const std::string& row : split_output(output({"ls-tree", "-r", "-z", commit}), '\0')) {
    const std::size_t tab = row.find('\t');
    const std::size_t id = row.rfind(' ', tab) + 1;
    found.push_back({row.substr(tab + 1), row.substr(id, tab - id), row.starts_with(submodule_mode)});
  }
  return found;
}

std::vector<TreeEntry> Git::files(const std::string& commit) const {
  std::vector<TreeEntry> found;
  for (TreeEntry& entry : entries(commit)) {
    if (!entry.submodule) {
      found.push_back(std::move(entry));
      continue;
    }
    std::vector<FileChange> inside;
    add_submodule_changes({entry.path, "", entry.id}, inside);
    for (FileChange& file : inside) found.push_back({std::move(file.path), std::move(file.after)});
  }
  return found;
}

/// A submodule commit that is not on this machine counts as empty, which leaves its units unmeasured.
void Git::add_submodule_changes(const FileChange& link, std::vector<FileChange>& changes) const {
  if (!checkout_at(root_ / link.path)) return;
  const Git inner(root_ / link.path);
  const bool had = !link.before.empty() && inner.find_commit(link.before);
  const bool has = !link.after.empty() && inner.find_commit(link.after);
  if (had && has) {
    const auto inside = inner.changes({{link.before, link.after}});
    for (const FileChange& file : inside.front())
      changes.push_back({link.path + "/" + file.path, file.before, file.after});
  } else if (had || has) {
    for (const TreeEntry& file : inner.files(had ? link.before : link.after)) {
      changes.push_back({link.path + "/" + file.path, had ? file.id : "", has ? file.id : ""});
    }
  }
}

std::vector<std::vector<FileChange>> Git::changes(const std::vector<std::pair<std::string, std::string>>& pairs) const {
  if (pairs.empty()) return {};
  std::string input;
  for (const auto& [older, newer] : pairs) input.append(newer).append(" ").append(older).append("\n");
  const auto fields = split_output(
      output({"diff-tree", "--stdin", "--always", "-r", "-z", "--no-renames", "--relative", "--ignore-submodules=none"},
             input),
      '\0');
  std::vector<std::vector<FileChange>> all;
  for (std::size_t at = 0; at < fields.size(); ++at) {
    if (!fields[at].starts_with(':')) {
      all.emplace_back();
      continue;
    }
    const auto words = split_output(std::string_view(fields[at]).substr(1), ' ');  // modes, ids, status
    const std::string& path = fields.at(++at);
    const auto side = [&](std::size_t which, bool link) {
      return (words.at(which) == submodule_mode) == link ? id_or_nothing(words.at(which + 2)) : "";
    };
    const FileChange file{path, side(0, false), side(1, false)};
    const FileChange link{path, side(0, true), side(1, true)};
    if (file.before != file.after) all.back().push_back(file);
    if (link.before != link.after) add_submodule_changes(link, all.back());
  }
  if (all.size() != pairs.size()) throw std::runtime_error("git diff-tree left out a commit");
  return all;
}

std::optional<std::string> Git::blob(const std::string& path, const std::string& id) const {
  const auto owner = checkout_around((root_ / path).parent_path());
  Outcome read = Git(owner ? owner->root : root_).attempt({"cat-file", "blob", id});
  return read.status == 0 ? std::optional(std::move(read.out)) : std::nullopt;
}

std::vector<std::string> Git::changed_files() const {
  const std::string prefix = line({"rev-parse", "--show-prefix"});
  auto paths =
      split_output(output({"status", "--porcelain", "-z", "--untracked-files=all", "--no-renames", "."}), '\0');
  for (std::string& path : paths) path.erase(0, 3 + prefix.size());
  return paths;
}

bool Git::is_clean() const {
  return output({"status", "--porcelain", "--untracked-files=no"}).empty();
}

std::vector<TreeEntry> Git::tracked_files() const {
  std::vector<TreeEntry> found;
  for (const std::string& row : split_output(output({"ls-files", "-z", "-t", "--stage"}), '\0')) {
    const std::string path = row.substr(row.find('\t') + 1);
    const auto words = split_output(std::string_view(row).substr(0, row.find('\t')), ' ');  // tag, mode, id, stage
    if (words.at(1) != submodule_mode) {
      // A conflict has three rows.
      if (found.empty() || found.back().path != path) found.push_back({path, words[0] == "S" ? words.at(2) : ""});
    } else if (checkout_at(root_ / path)) {
      for (const TreeEntry& inner : Git(root_ / path).tracked_files())
        found.push_back({path + "/" + inner.path, inner.id});
    }
  }
  return found;
}

std::vector<std::string> Git::blob_ids(const std::vector<std::string>& paths) const {
  if (paths.empty()) return {};
  std::string input;
  for (const std::string& path : paths) input += quoted_line(path);
  return split_output(output({"hash-object", "--stdin-paths"}, input), '\n');
}

std::vector<std::string> Git::ignored(const std::vector<std::string>& paths) const {
  if (paths.empty()) return {};
  std::string input;
  for (const std::string& path : paths) input += "./" + path + '\0';  // so that a leading colon is not magic
  const Outcome outcome = attempt({"check-ignore", "-z", "--stdin"}, input);
  if (outcome.status > 1) throw std::runtime_error("git check-ignore failed: " + outcome.err);
  auto found = split_output(outcome.out, '\0');
  for (std::string& path : found) path.erase(0, 2);
  return found;
}

}  // namespace regblame::system
