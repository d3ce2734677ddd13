#include "replay/scratch.hpp"

#include <unistd.h>

#include <algorithm>
#include <utility>

#include "core/digest.hpp"
#include "core/history/file_kinds.hpp"
#include "system/interrupt.hpp"

namespace regblame::replay {
namespace {

constexpr std::string_view code_suffixes[] = {".cu",  ".hip", ".cuh", ".h", ".hh", ".hpp", ".hxx", ".inc", ".inl",
                                              ".ipp", ".tpp", ".def", ".c", ".cc", ".cpp", ".cuf", ".f90", ".hip"};

/// The layout of a linked worktree, without the entry in the repository that would make it one.
void make_git_folder(const system::Checkout& original, const fs::path& git_folder, const fs::path& copy,
                     const std::string& commit) {
  system::write_file(git_folder / "commondir", original.common_folder.string() + "\n");
  system::write_file(copy / ".git", "gitdir: " + git_folder.string() + "\n");
  if (!system::is_present(original.common_folder / "reftable")) {
    system::write_file(git_folder / "HEAD", commit + "\n");
    return;
  }
  // There HEAD is in a table of the worktree's own, and the file only marks the folder as git's.
  system::write_file(git_folder / "HEAD", "ref: refs/heads/.invalid\n");
  fs::create_directories(git_folder / "reftable");
  system::Git(copy).output({"-c", "core.hooksPath=/dev/null", "-c", "core.logAllRefUpdates=false", "update-ref",
                            "--no-deref", "HEAD", commit});
}

}  // namespace

bool may_be_included(const std::string& path) {
  return std::ranges::count(code_suffixes, core::lowercase(core::extension(path))) > 0;
}

Version working_version(const fs::path& root, const std::string& head, const core::Strings& inputs) {
  core::Strings paths = inputs;
  if (system::checkout_around(root))
    std::ranges::copy_if(system::Git(root).changed_files(), std::back_inserter(paths), may_be_included);
  Version version{head, {}};
  for (const std::string& path : paths) {
    if (!fs::is_directory(root / path)) version.overlay[path] = system::read_file_if_present(root / path);
  }
  return version;
}

Version whole_working_version(const system::Git& git) {
  Version version{git.commit("HEAD"), {}};
  const core::Strings untracked =
      system::split_output(git.output({"ls-files", "-z", "--others", "--exclude-standard"}), '\0');
  const std::set<std::string> not_added(untracked.begin(), untracked.end());
  for (const std::string& path : git.changed_files()) {
    const fs::path file = git.root() / path;
    if (not_added.contains(path)) {
      const bool is_generated =
          system::build_tree_around(file.parent_path(), git.root()).value_or(git.root()) != git.root();
      if (is_generated || !(may_be_included(path) || core::is_script(path))) continue;
    } else if (fs::is_directory(fs::symlink_status(file))) {
      throw std::runtime_error("the submodule " + path +
                               " has changes, which a scratch checkout cannot have; commit them first");
    }
    version.overlay[path] = system::read_regular_file(file);
  }
  return version;
}

Scratch::Scratch(const fs::path& project_root)
    : project_root_(project_root), checkout_(system::checkout_around(project_root)), folder_(system::scratch_folder()) {
  root_ = system::real_path(file("tree") / (checkout_ ? project_root.lexically_relative(checkout_->root) : "."));
  fs::create_directories(root_);
}

void Scratch::narrow_to(const core::Strings& inputs) {
  const std::size_t known = suffixes_.size();
  suffixes_.insert(std::begin(code_suffixes), std::end(code_suffixes));
  for (const std::string& path : inputs) {
    inputs_.insert(path);
    if (!core::extension(path).empty()) suffixes_.emplace(core::extension(path));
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
  const auto own = system::read_file_if_present(original.git_folder / "info/sparse-checkout");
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
  const fs::path git_folder = file("git") / core::to_hex(core::digest_of(copy.native()));
  make_git_folder(original, git_folder, copy, commit);
  system::write_file(git_folder / "info/sparse-checkout", sparse_patterns(original));
  core::Strings command;
  core::Strings settings{"core.sparseCheckout=true", "core.sparseCheckoutCone=false", "index.sparse=false",
                         "core.splitIndex=false",    "core.hooksPath=/dev/null",      "lfs.skipDownloadErrors=true"};
  if (!suffixes_.empty())
    settings.insert(settings.end(),
                    {"filter.lfs.smudge=", "filter.lfs.process=", "filter.lfs.clean=", "filter.lfs.required=false"});
  for (const std::string& setting : settings) command.insert(command.end(), {"-c", setting});
  command.insert(command.end(), {"read-tree", "-u", "--reset", "--no-recurse-submodules", commit});
  const system::Git git(copy);
  const system::Environment variables{{"GIT_DIR", git_folder}, {"GIT_WORK_TREE", copy}};
  const system::Outcome done = git.attempt(command, "", variables);
  if (done.status != 0) throw std::runtime_error("cannot check out " + commit + ": " + done.err);
  if (system::is_present(original.common_folder / "lfs")) fetch_large_inputs(git, variables);
  if (!system::is_present(copy / ".gitmodules")) return;
  for (const system::TreeEntry& entry : system::Git(original.root).entries(commit)) {
    const auto inner = entry.submodule ? system::checkout_at(original.root / entry.path) : std::nullopt;
    if (!inner) continue;
    if (system::Git(inner->root).find_commit(entry.id)) {
      check_out(*inner, copy / entry.path, entry.id);
    } else {
      fs::remove_all(copy / entry.path);  // better no compile than one with another commit's files
    }
  }
}

void Scratch::put(const std::string& path, const std::optional<std::string>& text) {
  // A tracked link may lead out of the scratch folder, to a file of the user's.
  const fs::path target = system::real_path(root_ / path);
  if (!system::path_within(target.native(), folder_.path().native())) return;
  std::optional<std::string> present = system::read_file_if_present(target);
  if (present == text) return;
  displaced_.try_emplace(target.lexically_relative(root_).string(), std::move(present));
  if (text) {
    system::write_file(target, *text);
    if (::access((project_root_ / path).c_str(), X_OK) == 0)
      fs::permissions(target, fs::perms::owner_exec, fs::perm_options::add);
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
    check_out(*checkout_, file("tree"), version.commit);
    commit_ = version.commit;
  }
  for (const auto& [path, text] : version.overlay) put(path, text);
}

std::vector<core::LineChange> Scratch::diff(const std::string& before, const std::string& after) const {
  system::write_file(file("before"), before);
  system::write_file(file("after"), after);
  const system::Outcome diff = system::Git(file("")).attempt(
      {"diff", "--no-index", "--no-color", "--no-ext-diff", "--no-textconv", "--text", "--unified=0",
       "--inter-hunk-context=0", "--ignore-all-space", "--diff-algorithm=histogram", "before", "after"});
  if (diff.status > 1) throw std::runtime_error("git diff failed: " + diff.err);
  return core::parse_diff(diff.out);
}

void Scratch::add_generated(const std::string& path, const std::string& text) {
  put(path, text);
  generated_.insert(path);
}

}  // namespace regblame::replay
