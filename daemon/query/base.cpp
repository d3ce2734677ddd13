// A change held against its base.

#include "daemon/query/answers.hpp"

#include "core/history/base.hpp"
#include "daemon/query/launches.hpp"

namespace regblame::daemon {
namespace {

/// A header or a document can shape a compile that never reads it.
void mark_consulted(std::vector<core::ChangedFile>& files, const system::Git& git, const std::string& commit) {
  std::multimap<std::string, core::ChangedFile*> by_name;
  std::string names;
  for (core::ChangedFile& file : files) {
    if (core::may_hold_flags(file.path) || core::is_gpu_source(file.path) || core::is_host_source(file.path)) continue;
    const std::string& name = by_name.emplace(core::file_name(file.path), &file)->first;
    if (!name.empty()) names += name + "\n";
  }
  if (names.empty()) return;
  core::Strings command{
      "grep", "-z", "-I", "-F", "--no-color", "--no-line-number", "--no-column", "--recurse-submodules", "-f", "-"};
  if (!commit.empty()) command.push_back(commit);
  const system::Outcome found = git.attempt(command, names);
  if (found.status > 1) throw std::runtime_error("git grep failed: " + found.err);
  for (std::string_view row : core::lines_of(found.out)) {
    if (!commit.empty() && row.starts_with(commit)) row.remove_prefix(commit.size() + 1);
    const std::string_view path = row.substr(0, row.find('\0'));
    const std::string_view line = core::trim(row.substr(std::min(path.size() + 1, row.size())));
    const bool is_read = core::is_script(path) && !line.starts_with('#') && core::reads_a_file(line);
    const bool is_asked_for = core::is_code(path) && core::contains(line, "__has_include");
    if (!is_read && !is_asked_for) continue;
    for (const auto& [name, file] : by_name) {
      if (core::contains(line, name) && (is_read || file->in_base != file->in_head)) file->is_consulted = true;
    }
  }
}

std::int64_t last_compile_in(const core::BuildIndex& index) {
  std::int64_t last = 0;
  for (const core::SourceIndex& source : index.sources()) {
    if (!source.own.empty()) last = std::max(last, source.own.front()->time);
  }
  return last;
}

/// Of a working tree, history knows only the files that measurements depend on. Git knows the rest.
std::vector<core::ChangedFile> changed_files(History& history, const core::PathChanges& known,
                                             const protocol::AgainstBase& question) {
  std::set<std::string> paths;
  for (const core::PathChange& change : known) paths.insert(change.path);
  Workspace& workspace = history.workspace();
  const bool is_working_tree = question.range.to.empty();
  if (is_working_tree) {
    core::Strings others = workspace.git().changed_files();
    for (const core::PathChange& change : history.changes(question.range.from, workspace.head()))
      others.push_back(change.path);
    for (const std::string& path : others) {
      if (!core::may_hold_flags(path) && !history.index().paths().contains(path)) paths.insert(path);
    }
  }
  std::vector<core::ChangedFile> files;
  for (const std::string& path : paths) {
    core::ChangedFile& file =
        files.emplace_back(core::ChangedFile{.path = path,
                                             .in_base = history.files(question.range.from).contains(path),
                                             .is_known = history.index().paths().contains(path)});
    const auto stamp = is_working_tree ? system::stamp_of(workspace.root() / path) : std::nullopt;
    file.in_head = is_working_tree ? stamp.has_value() : history.files(question.range.to).contains(path);
    file.changed_at = stamp ? stamp->changed_at : 0;
  }
  mark_consulted(files, workspace.git(), question.range.to);
  return files;
}

}  // namespace

core::Comparison answer(History& whole, const protocol::AgainstBase& question) {
  History history = whole.for_architectures(question.scope.arch);
  const core::PathChanges changes = history.changes(question.range.from, question.range.to);
  std::optional<core::ScriptChange> script_change;
  std::map<std::string, std::optional<core::Digest>> scripts;
  const core::BaseContext context{
      .changed = changed_files(history, changes, question),
      .base_has = [&](const std::string& path) { return history.files(question.range.from).contains(path); },
      .script_change = [&]() -> const core::ScriptChange& {
        if (!script_change) script_change = history.script_change(changes, question.range.to.empty());
        return *script_change;
      },
      .scripts_at =
          [&](const std::string& commit) {
            const auto [entry, is_new] = scripts.try_emplace(commit);
            if (is_new && !commit.empty() && !history.workspace().git().known_commits({commit}).empty())
              entry->second = history.tree(commit).scripts();
            return entry->second;
          },
      .load = history.loader(question.scope.arch),
      .hints = history.hints(question.range.from, question.range.to),
      .command = question.command,
      .base_built = !question.base_built_in.empty(),
      .head_built = question.head_built,
      .head_listed = history.index().has_build_entries(history.tree(question.range.to).build_files()),
      .last_compile = last_compile_in(history.index()),
      .base_listed = history.tree(question.range.from).is_fully_listed()};

  std::optional<History> scratch;
  if (context.base_built) scratch.emplace(history.in_checkout(question.base_built_in));
  core::Comparison comparison = core::compare_with_base(scratch ? scratch->view("") : history.view(question.range.from),
                                                        history.view(question.range.to), context);
  comparison.build = history.index().build();
  keep_asked_changes(comparison, question.scope, false);
  Launches(history).add_to(comparison, question.range);
  return comparison;
}

}  // namespace regblame::daemon
