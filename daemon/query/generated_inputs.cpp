#include "daemon/query/generated_inputs.hpp"

#include <algorithm>

namespace regblame::daemon {

const Strings& UnreadChanges::since(const std::string& made_at) {
  const auto [entry, is_new] = known_.try_emplace(made_at);
  if (!is_new || made_at.empty() || made_at == commit_) return entry->second;
  const system::Git& git = history_.workspace().git();
  const std::string newer = commit_.empty() ? history_.workspace().head() : commit_;
  if (newer.empty() || git.known_commits({made_at}).empty()) return entry->second;
  if (!uncommitted_) uncommitted_ = commit_.empty() ? git.changed_files() : Strings{};
  Strings& paths = entry->second = *uncommitted_;
  const auto committed = git.changes({{made_at, newer}});
  for (const system::FileChange& change : committed.front()) paths.push_back(change.path);
  std::erase_if(paths,
                [&](const std::string& path) { return !is_code(path) || history_.index().paths().contains(path); });
  return paths;
}

Digest code_of(History& history, const std::string& commit) {
  if (commit.empty()) return history.workspace().code(0);
  Digest sum;
  for (const auto& [path, id] : history.files(commit)) {
    if (is_code(path)) sum += file_digest(path, id);
  }
  return sum;
}

void GeneratedInputs::find_compiles_in_this_tree() {
  seen_.emplace();
  const Digest code = code_of(history_, commit_);
  const std::string head = commit_.empty() ? history_.workspace().head() : commit_;
  std::int64_t latest = 0;
  for (const analysis::SourceIndex& source : history_.index().sources()) {
    for (const Measurement* m : source.all) {
      if (m->origin == Origin::replayed || !m->problem.empty() || m->generated.items().empty()) continue;
      // Earlier releases kept only the commit that was checked out.
      const bool has_its_code = m->code ? m->code == code : m->head == head && !of_later_work_.contains(m);
      const bool is_of_this_tree = has_its_code && m->build_config.value_or(build_config_) == build_config_;
      if (is_of_this_tree) seen_->insert(m->generated.items().begin(), m->generated.items().end());
      if (!commit_.empty() || !history_.index().is_own(*m) || m->time < latest || !reads_generated_files(*m)) continue;
      latest = m->time;
      was_built_last_ = is_of_this_tree;
    }
  }
}

bool GeneratedInputs::are_of_this_tree(const Measurement& m) {
  if (!reads_generated_files(m)) return true;
  if (!seen_) find_compiles_in_this_tree();
  // A working tree's measurements have been held against the generated files on disk.
  if (was_built_last_ && history_.index().is_own(m)) return true;
  return std::ranges::all_of(m.generated.items(), [&](const std::string& entry) {
    return is_outside(generated_path(entry)) || seen_->contains(entry);
  });
}

std::vector<Unknown> doubt_generated_inputs(History& history, const std::string& commit, analysis::TreeView& view) {
  GeneratedInputs generated(history, commit, view.build_config);
  UnreadChanges changes(history, commit);
  std::vector<Unknown> doubts;
  for (analysis::UnitState& unit : view.units) {
    if (unit.evidence != analysis::Evidence::measured || !history.workspace().has_git()) continue;
    const Measurement& m = *preferred(unit, view.distance);
    if (commit.empty() && analysis::is_input_of(m, m.source)) continue;
    if (generated.are_of_this_tree(m)) continue;
    const auto is_current = [&](const Measurement* other) { return generated.are_of_this_tree(*other); };
    if (!commit.empty() && std::ranges::any_of(unit.candidates, is_current)) {
      std::erase_if(unit.candidates, std::not_fn(is_current));
      unit.exact = 0;
      continue;
    }
    if (!commit.empty() && m.head == commit && m.code) {
      doubts.push_back({unit.source, "it reads generated files, and was compiled only with uncommitted changes",
                        UnknownKind::assumed_flags, unit.variant});
      if (!analysis::is_input_of(m, m.source)) unit.evidence = analysis::Evidence::assumed;
      continue;
    }
    const Strings& unread = changes.since(m.head);
    const auto is_gpu_code = [&](const std::string& path) {
      return !analysis::is_input_of(m, m.source) && !is_host_source(path);
    };
    auto suspect = std::ranges::find_if(unread, is_gpu_code);
    if (suspect != unread.end()) unit.evidence = analysis::Evidence::assumed;
    // In the working tree, a build that has only host code to compile leaves no trace.
    if (suspect == unread.end() && !commit.empty()) suspect = unread.begin();
    if (suspect == unread.end()) continue;
    doubts.push_back({.source = unit.source,
                      .reason = "it reads generated files, and was not compiled since " + *suspect + " changed",
                      .kind = UnknownKind::assumed_flags,
                      .variant = unit.variant});
  }
  return doubts;
}

}  // namespace regblame::daemon
