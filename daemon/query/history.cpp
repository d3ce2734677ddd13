#include "daemon/query/history.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/source/outline.hpp"

namespace regblame::daemon {
namespace {

core::Strings builds_by_age(const Contents& contents) {
  std::map<std::string_view, std::pair<bool, std::int64_t>> latest;
  for (const auto& m : contents.measurements) {
    auto& mark = latest[m->build];
    mark = std::max(mark, std::pair(!m->imported && m->origin != core::Origin::replayed, m->time));
  }
  for (const core::Listing& listing : contents.listings) {
    auto& mark = latest[listing.build];
    if (!mark.first) mark.second = std::max(mark.second, listing.time);
  }
  core::Strings builds;
  for (const auto& [name, mark] : latest) builds.emplace_back(name);
  std::ranges::stable_sort(builds, std::greater(), [&](const std::string& name) { return latest[name]; });
  return builds;
}

using Definitions = std::multimap<std::string, core::Definition>;

/// The definitions in one side of the changed inputs.
Definitions definitions_in(const system::Git& git, const core::PathChanges& changes, bool newer, bool on_disk) {
  Definitions found;
  for (const core::PathChange& change : changes) {
    const std::string& id = newer ? change.after : change.before;
    if (id.empty()) continue;
    const std::string text = on_disk ? system::read_file_if_present(git.root() / change.path).value_or("")
                                     : git.blob(change.path, id).value_or("");
    for (core::Definition& definition : core::outline(text)) {
      if (std::ranges::count(definition.tokens, "{") > 0)
        found.emplace(std::string(definition.name), std::move(definition));
    }
  }
  return found;
}

}  // namespace

History::History(Archive& archive, Workspace& workspace, HistoryCache& cache, const std::string& build, bool may_be_new)
    : archive_(archive), workspace_(workspace), cache_(cache) {
  if (auto contents = archive.contents(); contents != cache.contents) {
    cache.builds = builds_by_age(*contents);
    cache.contents = std::move(contents);
    cache.index.reset();
  }
  std::string name = cache.builds.empty() ? "" : cache.builds.front();
  if (!build.empty() && (may_be_new || !cache.builds.empty())) {
    name = build.size() > 1 && build.ends_with('/') ? build.substr(0, build.size() - 1) : build;
    if (!may_be_new && std::ranges::count(cache.builds, name) == 0) {
      throw std::runtime_error(
          fmt::format("there is no build named '{}'; there is: {}", build, core::join(cache.builds, ", ")));
    }
  }
  const core::Strings globs = build_file_globs(workspace);
  if (!cache.index || cache.index->build() != name || cache.index->build_file_globs() != globs) {
    cache.index =
        std::make_shared<const core::BuildIndex>(name, cache.contents->measurements, cache.contents->listings, globs);
  }
  index_ = cache.index;
  constexpr std::size_t most_trees = 4;
  if (cache.trees.size() > most_trees) cache.trees.clear();
  try {
    pair_rules_ = workspace.budget()->config.pairs;
  } catch (const core::FileError&) {
    pair_rules_.clear();  // the command line reads the file too, and says what is wrong
  }
}

const Blobs& History::files(const std::string& commit) {
  if (commit.empty()) {
    if (working_files_) return *working_files_;
    core::Strings paths;
    for (const auto& [path, use] : index_->paths()) paths.push_back(path);
    Blobs& blobs = working_files_.emplace(workspace_.blobs(paths));
    blobs.merge(workspace_.build_files(index_->build_file_globs()));
    return blobs;
  }
  const std::string key = workspace_.root().string() + commit;
  if (const auto known = cache_.trees.find(key); known != cache_.trees.end()) return known->second;
  Blobs blobs;
  for (system::TreeEntry& entry : workspace_.git().files(commit))
    blobs.emplace_hint(blobs.end(), std::move(entry.path), std::move(entry.id));
  return cache_.trees[key] = std::move(blobs);
}

core::TreeState History::tree(const std::string& commit) {
  core::TreeState state(*index_);
  for (const auto& [path, id] : files(commit)) state.change(path, "", id);
  state.set_commit(commit);
  if (!commit.empty()) return state;
  const std::string head = workspace_.head();
  if (index_->pinned_sources().contains(head) && workspace_.git().is_clean()) state.set_commit(head);
  state.set_staleness([this, known = std::map<core::Digest, bool>()](const core::Measurement& m) mutable {
    if (m.imported) return false;
    const auto [entry, is_new] = known.try_emplace(m.generated.digest());
    if (is_new) {
      entry->second = std::ranges::any_of(m.generated.items(), [&](const std::string& line) {
        const std::string path(core::generated_path(line));
        const auto content = workspace_.content(path);  // one that is gone, with its build folder, is no change
        return content && core::generated_entry(*content, path) != line;
      });
    }
    return entry->second;
  });
  return state;
}

core::TreeView History::view(const std::string& commit) {
  core::TreeView view{tree(commit).units(), {}};
  if (commit.empty()) return view;
  view.distance = [this, commit,
                   steps = std::unordered_map<std::string, std::size_t>()](const std::string& head) mutable {
    if (head == commit) return std::optional<std::size_t>(0);
    if (steps.empty()) {
      for (const system::CommitNode& node : workspace_.git().first_parents(commit))
        steps.emplace(node.id, steps.size());
    }
    return steps.contains(head) ? std::optional(steps[head]) : std::nullopt;
  };
  return view;
}

core::PathChanges History::changes(const std::string& older, const std::string& newer) {
  const Blobs& before = files(older);
  const Blobs& after = files(newer);
  core::PathChanges found;
  for (const auto& [path, id] : after) {
    const auto old = before.find(path);
    if (old == before.end() || old->second != id) found.push_back({path, old == before.end() ? "" : old->second, id});
  }
  for (const auto& [path, id] : before) {
    const auto looked_for = [&, &name = path] {
      return index_->paths().contains(name) || core::is_build_file(name) ||
             core::is_extra_build_file(name, index_->build_file_globs());
    };
    if (!after.contains(path) && (!newer.empty() || looked_for())) found.push_back({path, id, ""});
  }
  return found;
}

std::vector<core::State> History::states(const std::string& tip, const std::string& stop) {
  std::vector<core::State> found;
  const std::string newest = tip.empty() ? workspace_.head() : tip;
  if (tip.empty())
    found.push_back(
        {"", "", newest.empty() ? nullptr : std::make_shared<const core::PathChanges>(changes(newest, ""))});
  if (newest.empty()) return found;

  const std::vector<system::CommitNode> commits = workspace_.git().first_parents(newest, stop);
  const auto key = [&](const system::CommitNode& node) {
    return workspace_.root().string() + node.id + node.parents[0];
  };
  std::vector<std::pair<std::string, std::string>> pairs;
  std::vector<std::size_t> waiting;
  for (const system::CommitNode& node : commits) {
    core::State& state =
        found.emplace_back(core::State{node.id, node.parents.size() > 1 ? node.parents[1] : "", nullptr});
    if (node.parents.empty()) continue;
    if (const auto known = cache_.changes.find(key(node)); known != cache_.changes.end()) state.changes = known->second;
    if (state.changes) continue;
    pairs.emplace_back(node.parents[0], node.id);
    waiting.push_back(static_cast<std::size_t>(&node - commits.data()));
  }
  auto differences = workspace_.git().changes(pairs);
  for (std::size_t at = 0; at < waiting.size(); ++at) {
    core::PathChanges list;
    for (system::FileChange& file : differences[at])
      list.push_back({std::move(file.path), std::move(file.before), std::move(file.after)});
    found[waiting[at] + (tip.empty() ? 1 : 0)].changes = cache_.changes[key(commits[waiting[at]])] =
        std::make_shared<const core::PathChanges>(std::move(list));
  }
  if (commits.empty() || !commits.back().parents.empty())
    found.push_back({commits.empty() ? newest : commits.back().parents[0], "", nullptr});
  return found;
}

core::Timeline History::timeline(const std::string& tip, const std::string& stop) {
  return {*index_, tree(tip), states(tip, stop)};
}

core::KernelLoader History::loader(const std::string& arch) {
  return [this, arch](const core::Measurement& m) {
    core::Kernels kernels = archive_.with_store([&](storage::Store& store) { return store.kernels(m.kernel_set); });
    if (!arch.empty())
      std::erase_if(kernels, [&](const core::Kernel& kernel) { return !core::glob_matches(arch, kernel.arch); });
    return kernels;
  };
}

core::PairingHints History::hints(const std::string& older, const std::string& newer) {
  core::PairingHints hints{pair_rules_, {}};
  if (older.empty() || older == newer) return hints;
  hints.source_likeness = [this, older, newer, sides = std::vector<Definitions>()](const std::string& before,
                                                                                   const std::string& after) mutable {
    if (sides.empty()) {
      core::PathChanges changed = changes(older, newer);
      std::erase_if(changed, [&](const core::PathChange& change) { return !index_->paths().contains(change.path); });
      sides = {definitions_in(workspace_.git(), changed, false, false),
               definitions_in(workspace_.git(), changed, true, newer.empty())};
    }
    std::optional<double> best;
    for (auto [one, last] = sides[0].equal_range(before); one != last; ++one) {
      for (auto [other, end] = sides[1].equal_range(after); other != end; ++other)
        best = std::max(best.value_or(0), core::likeness(one->second, other->second));
    }
    return best;
  };
  return hints;
}

core::Lineage History::lineage(const core::Timeline& timeline, const std::string& arch) {
  return {timeline, loader(arch), [this, &timeline](std::size_t older, std::size_t newer) {
            return hints(timeline.states()[older].commit, timeline.states()[newer].commit);
          }};
}

void History::describe(const std::vector<core::Commit*>& commits) {
  std::map<std::string, core::Commit> known;
  for (const core::Commit* commit : commits) known[commit->id] = *commit;
  known.erase("");
  core::Strings ids;
  for (const auto& [id, commit] : known) ids.push_back(id);
  for (const system::CommitDetails& found : workspace_.git().details(ids))
    known[found.id] = {found.id, found.author, found.date, found.subject};
  for (core::Commit* commit : commits) *commit = known[commit->id];
}

void collect_commits(core::Attribution& attribution, std::vector<core::Commit*>& commits) {
  if (attribution.commit) commits.push_back(&*attribution.commit);
  if (attribution.merged_in) commits.push_back(&*attribution.merged_in);
  for (core::Commit& candidate : attribution.candidates) commits.push_back(&candidate);
}

}  // namespace regblame::daemon
