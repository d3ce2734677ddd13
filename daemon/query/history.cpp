#include "daemon/query/history.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>

#include "analysis/source/outline.hpp"
#include "model/target.hpp"

namespace regblame::daemon {
namespace {

using Definitions = std::multimap<std::string, analysis::Definition>;

/// The definitions in one side of the changed inputs.
Definitions definitions_in(const system::Git& git, const analysis::PathChanges& changes, bool newer, bool on_disk) {
  Definitions found;
  for (const analysis::PathChange& change : changes) {
    const std::string& id = newer ? change.after : change.before;
    if (id.empty()) continue;
    const std::string text = on_disk ? system::read_file_if_present(git.root() / change.path).value_or("")
                                     : git.blob(change.path, id).value_or("");
    for (analysis::Definition& definition : analysis::outline(text)) {
      if (std::ranges::count(definition.tokens, "{") > 0)
        found.emplace(std::string(definition.name), std::move(definition));
    }
  }
  return found;
}

/// Leaves the workspace knowing the files that were compiled, so that a question about the working tree finds them
/// hashed.
void hash_inputs(const std::shared_ptr<Workspace>& workspace, const std::shared_ptr<const Contents>& contents) {
  std::set<Digest> lists;
  std::unordered_set<std::string_view> paths;
  for (const auto& m : contents->measurements) {
    if (lists.insert(m->inputs.digest()).second) paths.insert(m->inputs.items().begin(), m->inputs.items().end());
  }
  workspace->blobs({paths.begin(), paths.end()});
}

}  // namespace

History::History(QueryStore& query_store, std::shared_ptr<Workspace> workspace, HistoryCache& cache,
                 const std::string& build, bool may_be_new)
    : query_store_(query_store), workspace_(std::move(workspace)), cache_(cache) {
  if (auto contents = query_store.contents(); !cache.builds || contents != cache.builds->contents()) {
    // The first index of a long history takes as long as git does to look at the files.
    if (!cache.builds) cache.hashing = std::async(std::launch::async, hash_inputs, workspace_, contents);
    cache.builds.emplace(std::move(contents));
    cache.indexes.clear();
  }
  const std::string root = workspace_->root();
  builds_ = cache.builds->names(root);
  std::string name = builds_.empty() ? "" : builds_.front();
  if (!build.empty() && (may_be_new || !builds_.empty())) {
    name = build.size() > 1 && build.ends_with('/') ? build.substr(0, build.size() - 1) : build;
    if (!may_be_new && std::ranges::count(builds_, name) == 0) {
      throw std::runtime_error(fmt::format("there is no build named '{}'; there is: {}", build, join(builds_, ", ")));
    }
  }
  constexpr std::size_t most_kept = 6;
  if (cache.indexes.size() > most_kept) cache.indexes.clear();
  use_scope({.build = name,
             .earlier_directories = cache.builds->earlier_directories(name, root, query_store),
             .checkout = root,
             .build_file_globs = build_file_globs(*workspace_)});
  if (cache.trees.size() > most_kept) cache.trees.clear();
  try {
    pair_rules_ = workspace_->budget()->config.pairs;
  } catch (const analysis::FileError&) {
    pair_rules_.clear();  // the command line reads the file too, and says what is wrong
  }
}

void History::use_scope(analysis::Scope scope) {
  std::shared_ptr<const analysis::BuildIndex>& index = cache_.indexes[scope];
  if (!index)
    index = std::make_shared<const analysis::BuildIndex>(std::move(scope), cache_.builds->measurements(),
                                                         contents().build_entries);
  index_ = index;
  files_.erase("");
}

History History::with_scope(analysis::Scope scope) const {
  History other = *this;
  other.use_scope(std::move(scope));
  return other;
}

History History::for_architectures(const std::string& glob) const {
  const std::vector<Strings> groups = glob.empty() ? std::vector<Strings>{} : index_->architecture_groups();
  if (groups.size() < 2) return *this;
  analysis::Scope scope = index_->scope();
  for (const Strings& group : groups) {
    std::ranges::copy_if(group, std::back_inserter(scope.architectures),
                         [&](const std::string& arch) { return arch_matches(glob, arch); });
  }
  return with_scope(std::move(scope));
}

std::vector<History> History::by_architecture(const std::string& glob) const {
  const std::vector<Strings> groups = index_->architecture_groups();
  if (groups.size() < 2) return {*this};
  std::vector<History> parts;
  for (const Strings& group : groups) {
    const auto is_wanted = [&](const std::string& arch) { return glob.empty() || arch_matches(glob, arch); };
    analysis::Scope scope = index_->scope();
    scope.architectures = group;
    if (std::ranges::any_of(group, is_wanted)) parts.push_back(with_scope(std::move(scope)));
  }
  return parts;
}

const Blobs& History::files(const std::string& commit) {
  std::shared_ptr<const Blobs>& files = files_[commit];
  if (files) return *files;
  Blobs blobs;
  if (commit.empty()) {
    Strings paths;
    for (const auto& [path, use] : index_->paths()) paths.push_back(path);
    blobs = workspace_->blobs(paths);
    blobs.merge(workspace_->flag_files(index_->build_file_globs()));
    return *(files = std::make_shared<const Blobs>(std::move(blobs)));
  }
  const std::string key = workspace_->root().string() + commit;
  if (const auto known = cache_.trees.find(key); known != cache_.trees.end()) return *(files = known->second);
  bool is_whole = true;
  for (system::TreeEntry& entry : workspace_->git().files(commit)) {
    is_whole = is_whole && !is_missing_submodule(entry.path);
    blobs.emplace_hint(blobs.end(), std::move(entry.path), std::move(entry.id));
  }
  files = std::make_shared<const Blobs>(std::move(blobs));
  if (is_whole) cache_.trees[key] = files;
  return *files;
}

bool History::is_same_or_left_over(const std::string& entry) const {
  const std::string path(generated_path(entry));
  const auto content = workspace_->content(path);
  if (!content || generated_entry(*content, path) == entry) return true;
  const std::int64_t written_at = system::stamp_of(workspace_->root() / path).value_or(system::FileStamp{}).changed_at;
  return workspace_->build_config(index_->build_file_globs(), written_at).build_config_edited;
}

analysis::TreeState History::tree(const std::string& commit) {
  analysis::TreeState state(*index_);
  for (const auto& [path, id] : files(commit)) state.change(path, "", id);
  state.set_commit(commit);
  if (!commit.empty()) return state;
  const std::string head = workspace_->head();
  if (index_->commit_only_sources().contains(head) && workspace_->git().is_clean()) state.set_commit(head);
  const auto is_stale = [this, known = std::map<Digest, bool>()](const Measurement& m) mutable {
    if (m.imported) return false;
    const auto [entry, is_new] = known.try_emplace(m.generated.digest());
    if (is_new) {
      entry->second = std::ranges::any_of(m.generated.items(), [&](const std::string& line) {
        const std::string path(generated_path(line));
        const auto content = workspace_->content(path);  // one that is gone, with its build directory, is no change
        return content && generated_entry(*content, path) != line;
      });
    }
    return entry->second;
  };
  const auto is_left_over = [this, known = std::map<Digest, bool>()](const Measurement& m) mutable {
    const auto [entry, is_new] = known.try_emplace(m.generated.digest());
    if (is_new)
      entry->second =
          std::ranges::all_of(m.generated.items(), [&](const std::string& line) { return is_same_or_left_over(line); });
    return entry->second;
  };
  state.set_working_tree(
      analysis::WorkingTree{.is_stale = is_stale,
                            .build_code = workspace_->build_config(index_->build_file_globs(), began_at_).build_code,
                            .is_left_over = is_left_over});
  return state;
}

analysis::TreeView History::view(const std::string& commit) {
  const analysis::TreeState state = tree(commit);
  analysis::TreeView view{.units = state.units(), .build_config = state.build_config()};
  if (commit.empty()) return view;
  view.distance = [this, commit,
                   steps = std::unordered_map<std::string, std::size_t>()](const std::string& head) mutable {
    if (head == commit) return std::optional<std::size_t>(0);
    if (steps.empty()) {
      for (const system::CommitNode& node : workspace_->git().first_parents(commit))
        steps.emplace(node.id, steps.size());
    }
    return steps.contains(head) ? std::optional(steps[head]) : std::nullopt;
  };
  return view;
}

analysis::PathChanges History::changes(const std::string& older, const std::string& newer) {
  const Blobs& before = files(older);
  const Blobs& after = files(newer);
  analysis::PathChanges found;
  for (const auto& [path, id] : after) {
    const auto old = before.find(path);
    if (old == before.end() || old->second != id) found.push_back({path, old == before.end() ? "" : old->second, id});
  }
  for (const auto& [path, id] : before) {
    const auto looked_for = [&, &name = path] {
      return index_->paths().contains(name) || may_hold_flags(name) || is_missing_submodule(name) ||
             is_extra_build_file(name, index_->build_file_globs());
    };
    if (!after.contains(path) && (!newer.empty() || looked_for())) found.push_back({path, id, ""});
  }
  return found;
}

std::vector<analysis::Revision> History::revisions(const std::string& tip, const std::string& stop) {
  std::vector<analysis::Revision> found;
  const std::string newest = tip.empty() ? workspace_->head() : tip;
  if (tip.empty())
    found.push_back(
        {"", "", newest.empty() ? nullptr : std::make_shared<const analysis::PathChanges>(changes(newest, ""))});
  if (newest.empty()) return found;

  std::ranges::move(cache_.first_parents.revisions(workspace_->git(), newest, stop), std::back_inserter(found));
  return found;
}

analysis::Timeline History::timeline(const std::string& tip, const std::string& stop) {
  const auto script_change_of = [this](const analysis::Revision& revision) -> const analysis::ScriptChange& {
    const auto [entry, is_new] = script_changes_.try_emplace(revision.commit);
    if (is_new) entry->second = script_change(*revision.changes, revision.commit.empty());
    return entry->second;
  };
  return {*index_, tree(tip), revisions(tip, stop), script_change_of};
}

analysis::ScriptChange History::script_change(const analysis::PathChanges& changes, bool on_disk) const {
  constexpr std::size_t largest_script = 4 << 20;
  std::vector<system::TreeEntry> sides;
  for (const analysis::PathChange& change : changes) {
    if (!may_hold_flags(change.path) && !is_extra_build_file(change.path, index_->build_file_globs())) continue;
    sides.push_back({change.path, change.before});
    sides.push_back({change.path, on_disk ? "" : change.after});
  }
  Strings texts = workspace_->git().blobs(sides, largest_script);
  analysis::ScriptChange found;
  for (std::size_t at = 0; at < sides.size(); at += 2) {
    const fs::path file = workspace_->root() / sides[at].path;
    if (on_disk &&
        system::stamp_of(file).value_or(system::FileStamp{}).size <= static_cast<std::int64_t>(largest_script))
      texts[at + 1] = system::read_regular_file(file).value_or("");
    found.add(texts[at], texts[at + 1]);
  }
  return found;
}

analysis::KernelLoader History::loader(const std::string& arch) {
  return [this, arch](const Measurement& m) {
    const Strings& in_scope = index_->scope().architectures;
    Kernels kernels = query_store_.reader().kernels(m.kernel_set);
    std::erase_if(kernels, [&](const Kernel& kernel) {
      if (!in_scope.empty() && std::ranges::count(in_scope, kernel.arch) == 0) return true;
      return !arch.empty() && !arch_matches(arch, kernel.arch);
    });
    return kernels;
  };
}

analysis::PairingHints History::hints(const std::string& older, const std::string& newer) {
  analysis::PairingHints hints{pair_rules_, {}};
  if (older.empty() || older == newer) return hints;
  hints.source_likeness = [this, older, newer, sides = std::vector<Definitions>()](const std::string& before,
                                                                                   const std::string& after) mutable {
    if (sides.empty()) {
      analysis::PathChanges changed = changes(older, newer);
      std::erase_if(changed,
                    [&](const analysis::PathChange& change) { return !index_->paths().contains(change.path); });
      sides = {definitions_in(workspace_->git(), changed, false, false),
               definitions_in(workspace_->git(), changed, true, newer.empty())};
    }
    std::optional<double> best;
    for (auto [one, last] = sides[0].equal_range(before); one != last; ++one) {
      for (auto [other, end] = sides[1].equal_range(after); other != end; ++other)
        best = std::max(best.value_or(0), analysis::likeness(one->second, other->second));
    }
    return best;
  };
  return hints;
}

analysis::Lineage History::lineage(const analysis::Timeline& timeline, const std::string& arch) {
  return {timeline, loader(arch), [this, &timeline](std::size_t older, std::size_t newer) {
            return hints(timeline.revisions()[older].commit, timeline.revisions()[newer].commit);
          }};
}

void History::describe(const std::vector<Commit*>& commits) {
  std::map<std::string, Commit> known;
  for (const Commit* commit : commits) known[commit->id] = *commit;
  known.erase("");
  Strings ids;
  for (const auto& [id, commit] : known) ids.push_back(id);
  for (const system::CommitDetails& found : workspace_->git().details(ids))
    known[found.id] = {found.id, found.author, found.date, found.subject};
  for (Commit* commit : commits) *commit = known[commit->id];
}

void collect_commits(analysis::Attribution& attribution, std::vector<Commit*>& commits) {
  if (attribution.commit) commits.push_back(&*attribution.commit);
  if (attribution.merged_in) commits.push_back(&*attribution.merged_in);
  for (Commit& candidate : attribution.described) commits.push_back(&candidate);
}

}  // namespace regblame::daemon
