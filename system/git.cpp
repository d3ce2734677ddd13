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

Git::Git(fs::path root, const Environment& environment) : root_(std::move(root)) {
  // A hermetic build leaves git off PATH, and is in a repository all the same.
  const auto programs = find_programs("git", variable(environment, "PATH") + ":/usr/local/bin:/usr/bin:/bin", "/");
  if (!programs.empty()) program_ = programs.front();
  Environment own = environment;
  // Set inside hooks, where they would point every call at the hook's repository.
  for (const char* name :
       {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX", "GIT_DIFF_OPTS"})
    own.erase(name);
  own["GIT_FLUSH"] = "0";
  environment_ = std::make_shared<const Environment>(std::move(own));
}

Git Git::in(fs::path root) const {
  Git other = *this;
  other.root_ = std::move(root);
  return other;
}

Outcome Git::attempt(std::vector<std::string> arguments, std::string input, const Environment& more) const {
  arguments.insert(arguments.begin(),
                   {is_installed() ? program_ : "git", "--no-optional-locks", "-c", "core.fsmonitor="});
  Environment environment = *environment_;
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

void Git::add_submodule_changes(const FileChange& link, std::vector<FileChange>& changes) const {
  const Git inner = in(root_ / link.path);
  const bool is_checked_out = checkout_at(inner.root()).has_value();
  const bool had = is_checked_out && !link.before.empty() && inner.find_commit(link.before);
  const bool has = is_checked_out && !link.after.empty() && inner.find_commit(link.after);
  if (had && has) {
    const auto inside = inner.changes({{link.before, link.after}});
    for (const FileChange& file : inside.front())
      changes.push_back({link.path + "/" + file.path, file.before, file.after});
  } else if (had || has) {
    for (const TreeEntry& file : inner.files(had ? link.before : link.after)) {
      changes.push_back({link.path + "/" + file.path, had ? file.id : "", has ? file.id : ""});
    }
  }
  const FileChange missing{link.path + "/", had ? "" : link.before, has ? "" : link.after};
  if (missing.before != missing.after) changes.push_back(missing);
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
  Outcome read = in(owner ? owner->root : root_).attempt({"cat-file", "blob", id});
  return read.status == 0 ? std::optional(std::move(read.out)) : std::nullopt;
}

std::vector<std::string> Git::blobs(const std::vector<TreeEntry>& files, std::size_t largest) const {
  std::map<fs::path, std::vector<std::size_t>> by_owner;
  for (std::size_t at = 0; at < files.size(); ++at) {
    const auto owner = checkout_around((root_ / files[at].path).parent_path());
    if (!files[at].id.empty()) by_owner[owner ? owner->root : root_].push_back(at);
  }
  std::vector<std::string> texts(files.size());
  for (const auto& [owner, places] : by_owner) {
    const auto ask = [&, git = in(owner)](const char* what, const std::vector<std::size_t>& asked) {
      std::string ids;
      for (const std::size_t at : asked) ids += files[at].id + "\n";
      return git.attempt({"cat-file", std::string(what) + "=%(objectsize)"}, ids).out;
    };
    const auto sizes = split_output(ask("--batch-check", places), '\n');
    std::vector<std::size_t> small;
    for (std::size_t at = 0; at < sizes.size(); ++at) {
      if (!sizes[at].ends_with("missing") && std::stoull(sizes[at]) <= largest) small.push_back(places.at(at));
    }
    const std::string answer = ask("--batch", small);
    std::size_t start = 0;
    for (const std::size_t at : small) {
      const std::size_t end = answer.find('\n', start);
      if (end == std::string::npos) break;
      texts[at] = answer.substr(end + 1, std::stoull(answer.substr(start, end - start)));
      start = end + texts[at].size() + 2;
    }
  }
  return texts;
}

std::set<std::string> Git::known_commits(const std::vector<std::string>& ids) const {
  if (ids.empty()) return {};
  std::string input;
  for (const std::string& id : ids) input += id + "\n";
  // Unlike cat-file, it does not make a partial clone fetch what it lacks.
  const auto found = split_output(
      output({"rev-list", "--no-walk=unsorted", "--ignore-missing", "--missing=allow-any", "--stdin"}, input), '\n');
  return {found.begin(), found.end()};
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
      for (const TreeEntry& inner : in(root_ / path).tracked_files())
        found.push_back({path + "/" + inner.path, inner.id});
    } else {
      found.push_back({path + "/", words.at(2)});
    }
  }
  return found;
}

/// "git add" leaves the line endings of a file alone if the index has it with CRLF, unless an attribute says that it is
/// text. hash-object does not look at the index.
std::set<std::string> Git::kept_with_crlf(const std::vector<std::string>& paths) const {
  if (paths.empty()) return {};
  constexpr std::size_t most_named = 1000;
  std::vector<std::string> arguments{"--literal-pathspecs", "ls-files", "--eol", "-z", "--"};
  if (paths.size() <= most_named) arguments.insert(arguments.end(), paths.begin(), paths.end());
  std::set<std::string> kept;
  for (const std::string& row : split_output(output(arguments), '\0')) {
    const std::string facts = row.substr(0, row.find('\t'));
    const bool has_crlf = facts.starts_with("i/crlf") || facts.starts_with("i/mixed");
    const bool is_always_text =
        facts.find("attr/text") != std::string::npos && facts.find("text=auto") == std::string::npos;
    if (has_crlf && !is_always_text) kept.insert(row.substr(facts.size() + 1));
  }
  return kept;
}

std::vector<HashedFile> Git::hash_files(const std::vector<std::string>& paths) const {
  constexpr std::int64_t largest_text = 64 << 20;
  std::vector<HashedFile> files(paths.size());
  std::vector<std::string> with_crlf;
  for (std::size_t at = 0; at < paths.size(); ++at) {
    if (stamp_of(root_ / paths[at]).value_or(FileStamp{}).size > largest_text) continue;
    const std::string text = read_regular_file(root_ / paths[at]).value_or("");
    files[at].has_crlf = text.find("\r\n") != std::string::npos && text.find('\0') == std::string::npos;
    if (files[at].has_crlf) with_crlf.push_back(paths[at]);
  }
  const std::set<std::string> kept = kept_with_crlf(with_crlf);
  for (const bool as_they_are : {false, true}) {
    std::string input;
    std::vector<std::size_t> places;
    for (std::size_t at = 0; at < paths.size(); ++at) {
      if (kept.contains(paths[at]) != as_they_are) continue;
      input += quoted_line(paths[at]);
      places.push_back(at);
    }
    if (places.empty()) continue;
    const auto hashed =
        split_output(output({"hash-object", "--stdin-paths", as_they_are ? "--no-filters" : "--filters"}, input), '\n');
    for (std::size_t at = 0; at < places.size(); ++at) files[places[at]].id = hashed.at(at);
  }
  return files;
}

std::map<std::string, std::string> Git::untouched_ids() const {
  std::map<std::string, std::string> ids;
  for (const std::string& row : split_output(output({"ls-files", "-z", "-v", "--stage"}), '\0')) {
    const auto words = split_output(std::string_view(row).substr(0, row.find('\t')), ' ');  // tag, mode, id, stage
    if (words.at(0) == "H" && words.at(1) != submodule_mode) ids.emplace(row.substr(row.find('\t') + 1), words.at(2));
  }
  const std::string touched = output({"diff-files", "--name-only", "-z", "--relative", "--ignore-submodules"});
  for (const std::string& path : split_output(touched, '\0')) ids.erase(path);
  return ids;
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
