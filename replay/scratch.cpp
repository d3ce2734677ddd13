#include "replay/scratch.hpp"

#include <unistd.h>

#include <algorithm>
#include <utility>

#include "model/file_kinds.hpp"
#include "system/interrupt.hpp"

namespace regblame::replay {
namespace {

std::string config_value(const std::string& text) {
  return '"' + replace_all(replace_all(replace_all(text, "\\", "\\\\"), "\"", "\\\""), "\n", "\\n") + '"';
}

void make_repository(const system::Checkout& original, const fs::path& copy, const std::string& commit) {
  const fs::path git_directory = copy / ".git";
  constexpr std::size_t sha256_digits = 64;
  std::string config = "[include]\npath = " + config_value(original.common_directory / "config") + "\n" +
                       "[core]\nbare = false\nhooksPath = .git/hooks\nfsmonitor = false\nsplitIndex = false\n" +
                       "repositoryformatversion = 1\n[gc]\nauto = 0\n[maintenance]\nauto = false\n";
  if (commit.size() == sha256_digits) config += "[extensions]\nobjectformat = sha256\n";
  system::write_file(git_directory / "config", config);
  system::write_file(git_directory / "objects/info/alternates",
                     (original.common_directory / "objects").string() + "\n");
  for (const char* name : {"refs", "hooks"}) fs::create_directories(git_directory / name);
  // A build may ask git for its version.
  system::write_file(git_directory / "packed-refs", system::Git(original.root)
                                                        .output({"for-each-ref", "--format=%(objectname) %(refname)",
                                                                 "refs/heads", "refs/remotes", "refs/tags"}));
  for (const char* name : {"shallow", "info/exclude", "info/attributes"}) {
    if (const auto text = system::read_regular_file(original.common_directory / name))
      system::write_file(git_directory / name, *text);
  }
}

/// The user's checkout of a submodule that has its commit. It may have been moved since.
std::optional<system::Checkout> submodule_with(const system::Checkout& original, const system::TreeEntry& entry) {
  const auto has_it = [&](const std::optional<system::Checkout>& inner) {
    return inner && system::Git(inner->root).find_commit(entry.id);
  };
  if (auto inner = system::checkout_at(original.root / entry.path)) return has_it(inner) ? inner : std::nullopt;
  const system::Git git(original.root);
  for (const system::TreeEntry& other : git.entries("HEAD")) {
    if (auto inner = other.submodule ? system::checkout_at(original.root / other.path) : std::nullopt; has_it(inner))
      return inner;
  }
  return std::nullopt;
}

/// Adds what differs from `commit` in the checkout at `prefix`.
void add_uncommitted(Version& version, const system::Git& git, const std::string& prefix, const std::string& commit) {
  const auto listed = [&](const Strings& arguments) { return system::split_output(git.output(arguments), '\0'); };
  // Otherwise git diff writes the index.
  Strings paths = listed({"-c", "diff.autoRefreshIndex=false", "diff", "-z", "--name-only", "--no-renames",
                          "--relative", "--ignore-submodules=none", commit, "--"});
  for (const std::string& path : listed({"ls-files", "-z", "--others", "--exclude-standard"})) {
    const fs::path directory = (git.root() / path).parent_path();
    const bool is_generated = system::build_tree_around(directory, git.root()).value_or(git.root()) != git.root();
    if (is_generated) continue;
    if (may_be_compiled_or_included(path) || is_script(path)) {
      paths.push_back(path);
    } else if (may_hold_flags(path) && !path.ends_with(".o")) {
      version.left_out.push_back(prefix + path);
    }
  }
  // Git does not look at a file that is marked assume-unchanged or skip-worktree.
  for (const std::string& row : listed({"ls-files", "-z", "-v"})) {
    const bool is_marked = row[0] == 'h' || row[0] == 's' || row[0] == 'S';
    if (is_marked && fs::is_regular_file(git.root() / row.substr(2))) paths.push_back(row.substr(2));
  }
  for (const std::string& path : paths) {
    const fs::path file = git.root() / path;
    if (fs::is_symlink(file)) {
      version.links[prefix + path] = fs::read_symlink(file);
    } else if (!system::checkout_at(file)) {
      version.overlay[prefix + path] = system::read_regular_file(file);
    } else if (const auto recorded = git.attempt({"rev-parse", commit + ":./" + path}); recorded.status == 0) {
      add_uncommitted(version, git.in(file), prefix + path + "/", std::string(trim(recorded.out)));
    } else {
      throw std::runtime_error("the submodule " + prefix + path +
                               " is new, and a scratch checkout cannot have it; commit it first");
    }
  }
}

}  // namespace

Version working_version(const fs::path& root, const std::string& head, const Strings& inputs) {
  Strings paths = inputs;
  if (system::checkout_around(root))
    std::ranges::copy_if(system::Git(root).changed_files(), std::back_inserter(paths), may_be_compiled_or_included);
  Version version{head, {}};
  for (const std::string& path : paths) {
    if (!fs::is_directory(root / path)) version.overlay[path] = system::read_file_if_present(root / path);
  }
  return version;
}

Version whole_working_version(const system::Git& git) {
  Version version{git.commit("HEAD"), {}};
  add_uncommitted(version, git, "", version.commit);
  return version;
}

analysis::PathsByName paths_below(const fs::path& top) {
  analysis::PathsByName paths;
  for (auto at = fs::recursive_directory_iterator(top, fs::directory_options::skip_permission_denied);
       at != fs::end(at); ++at) {
    if (at->path().filename() == ".git") at.disable_recursion_pending();
    if (!at->is_directory()) paths[at->path().filename()].insert(at->path().native().substr(top.native().size()));
  }
  return paths;
}

static std::string git_diff(const std::string& before, const std::string& after, const Strings& options) {
  const system::ScratchDirectory directory;
  system::write_file(directory.path() / "before", before);
  system::write_file(directory.path() / "after", after);
  Strings arguments{"diff",
                    "--no-index",
                    "--no-color",
                    "--no-ext-diff",
                    "--no-textconv",
                    "--text",
                    "--inter-hunk-context=0",
                    "--diff-algorithm=histogram"};
  arguments.insert(arguments.end(), options.begin(), options.end());
  arguments.insert(arguments.end(), {"before", "after"});
  const system::Outcome diff = system::Git(directory.path()).attempt(arguments);
  if (diff.status > 1) throw std::runtime_error("git diff failed: " + diff.err);
  return diff.out;
}

std::vector<analysis::LineChange> line_changes(const std::string& before, const std::string& after) {
  return analysis::parse_diff(git_diff(before, after, {"--unified=0", "--ignore-all-space"}));
}

std::string unified_diff(const std::string& path, const std::string& before, const std::string& after) {
  const std::string diff = git_diff(before, after, {"--unified=3"});
  const std::size_t first_hunk = diff.find("\n@@ ");
  if (first_hunk == std::string::npos) return {};
  const std::string name = contains(path, " ") ? path + "\t" : path;
  return "--- a/" + name + "\n+++ b/" + name + diff.substr(first_hunk);
}

Scratch::Scratch(const fs::path& project_root)
    : project_root_(project_root), checkout_(system::checkout_around(project_root)) {
  root_ = system::real_path(file("tree") / (checkout_ ? project_root.lexically_relative(checkout_->root) : "."));
  fs::create_directories(root_);
}

void Scratch::narrow_to(const Strings& inputs) {
  const std::size_t known = suffixes_.size();
  for (const CodeSuffix& row : code_suffixes) suffixes_.emplace(row.suffix);
  for (const std::string& path : inputs) {
    inputs_.insert(path);
    if (!extension(path).empty()) suffixes_.emplace(extension(path));
  }
  if (suffixes_.size() > known) commit_.clear();
}

bool Scratch::widen() {
  if (suffixes_.empty() || std::exchange(is_widened_, true)) return false;
  commit_.clear();
  return true;
}

/// The user's own, where theirs is a sparse checkout: what lies outside it may not even be on this machine.
std::string Scratch::sparse_patterns(const system::Checkout& original) const {
  const auto own = system::read_file_if_present(original.git_directory / "info/sparse-checkout");
  if (own && system::Git(original.root).attempt({"config", "--bool", "core.sparseCheckout"}).out == "true\n")
    return *own;
  if (suffixes_.empty() || is_widened_) return "*\n";
  std::string patterns = "*\n!*.*\n.gitmodules\n";
  for (const std::string& suffix : suffixes_) patterns += "*" + suffix + "\n";
  return patterns;
}

void Scratch::fetch_large_inputs(const system::Git& git, const system::Environment& variables) const {
  constexpr std::int64_t largest_pointer = 1024;
  std::string paths;
  for (const std::string& input : inputs_) {
    const fs::path file = root_ / input;
    const auto stamp = system::stamp_of(file);
    if (!stamp || !stamp->regular || stamp->size > largest_pointer) continue;
    if (!system::read_file(file).starts_with("version https://git-lfs.")) continue;
    fs::remove(file);
    paths += file.lexically_relative(git.root()).string() + '\0';
  }
  if (!paths.empty()) git.attempt({"checkout-index", "--force", "-z", "--stdin"}, paths, variables);
}

void Scratch::check_out(const system::Checkout& original, const fs::path& copy, const std::string& commit) {
  const fs::path git_directory = copy / ".git";
  if (!system::is_present(git_directory)) make_repository(original, copy, commit);
  system::write_file(git_directory / "HEAD", commit + "\n");
  system::write_file(git_directory / "info/sparse-checkout", sparse_patterns(original));
  Strings command;
  Strings settings{"core.sparseCheckout=true", "core.sparseCheckoutCone=false", "index.sparse=false",
                   "lfs.skipDownloadErrors=true"};
  if (!suffixes_.empty())
    settings.insert(settings.end(),
                    {"filter.lfs.smudge=", "filter.lfs.process=", "filter.lfs.clean=", "filter.lfs.required=false"});
  for (const std::string& setting : settings) command.insert(command.end(), {"-c", setting});
  command.insert(command.end(), {"read-tree", "-u", "--reset", "--no-recurse-submodules", commit});
  const system::Git git(copy);
  const system::Environment variables{{"GIT_DIR", git_directory}, {"GIT_WORK_TREE", copy}};
  const system::Outcome done = git.attempt(command, "", variables);
  if (done.status != 0) throw std::runtime_error("cannot check out " + commit + ": " + done.err);
  if (system::is_present(original.common_directory / "lfs")) fetch_large_inputs(git, variables);
  if (!system::is_present(copy / ".gitmodules")) return;
  for (const system::TreeEntry& entry : system::Git(original.root).entries(commit)) {
    if (!entry.submodule) continue;
    if (const auto inner = submodule_with(original, entry)) {
      check_out(*inner, copy / entry.path, entry.id);
    } else {
      fs::remove_all(copy / entry.path);  // better no compile than one with another commit's files
      fs::create_directories(copy / entry.path);
    }
  }
}

void Scratch::put_link(const std::string& path, const std::string& target) {
  const fs::path link = system::real_path((root_ / path).parent_path()) / fs::path(path).filename();
  if (!system::path_within(link.native(), directory_.path().native())) return;
  fs::remove_all(link);
  fs::create_directories(link.parent_path());
  fs::create_symlink(target, link);
  paths_by_name_.reset();
}

void Scratch::put(const std::string& path, const std::optional<std::string>& text) {
  // A tracked link may lead out of the scratch directory, to a file of the user's.
  const fs::path target = system::real_path(root_ / path);
  if (!system::path_within(target.native(), directory_.path().native())) return;
  std::optional<std::string> present = system::read_file_if_present(target);
  if (present == text) return;
  if (!present || !text) paths_by_name_.reset();
  displaced_.try_emplace(target.lexically_relative(root_).string(), std::move(present));
  if (text) {
    system::write_file(target, *text);
  } else {
    fs::remove(target);
  }
}

void Scratch::show(const Version& version) {
  for (const auto& [path, text] : Overlay(displaced_)) put(path, text);
  displaced_.clear();
  generated_.clear();
  if (checkout_ && !version.commit.empty() && version.commit != commit_) {
    commit_.clear();
    paths_by_name_.reset();
    check_out(*checkout_, file("tree"), version.commit);
    commit_ = version.commit;
  }
  for (const auto& [path, text] : version.overlay) put(path, text);
  for (const auto& [path, text] : version.overlay) {
    const fs::path file = system::real_path(root_ / path);
    if (!text || !system::is_present(project_root_ / path) ||
        !system::path_within(file.native(), directory_.path().native()))
      continue;
    const bool is_executable = ::access((project_root_ / path).c_str(), X_OK) == 0;
    fs::permissions(file, fs::perms::owner_exec | fs::perms::group_exec | fs::perms::others_exec,
                    is_executable ? fs::perm_options::add : fs::perm_options::remove);
  }
  for (const auto& [path, target] : version.links) put_link(path, target);
}

const analysis::PathsByName& Scratch::paths_by_name() const {
  if (!paths_by_name_) paths_by_name_ = paths_below(file("tree"));
  return *paths_by_name_;
}

void Scratch::add_generated(const std::string& path, const std::string& text) {
  put(path, text);
  generated_.insert(path);
}

}  // namespace regblame::replay
