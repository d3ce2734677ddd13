// Which units a tree has. unit_choice.cpp chooses among each one's measurements.

#include "analysis/history/tree_state.hpp"

#include <algorithm>
#include <numeric>

#include "analysis/source/shadowing.hpp"

namespace regblame::analysis {
namespace {

bool made_ptx(const Measurement* m) {
  return m->made == Made::ptx || (!m->problem.empty() && is_ptx_file(m->output));
}

/// `rivals` are one measurement for each list of inputs.
void drop_those_that_lack_a_file(Measurements& matches, const Measurements& rivals, const std::string& commit) {
  if (rivals.size() < 2) return;
  std::erase_if(matches, [&](const Measurement* m) {
    const bool had_every_file = m->head == commit && m->origin == Origin::replayed;
    return !had_every_file && std::ranges::any_of(rivals, [&](const Measurement* rival) {
      return rival->problem.empty() && rival->origin != Origin::replayed && lacks_a_file_of(*m, *rival);
    });
  });
}

std::string why_unmatched(const SourceIndex& source) {
  if (source.all.empty()) return "it was never compiled through regblame";
  const Measurement& newest = source.own.empty() ? *source.all.front() : *source.own.front();
  if (newest.origin == Origin::logged) return "no log was recorded for this commit";
  if (newest.content == unmatchable) return newest.problem;
  return "this version of the file, or of a header that it includes, was never built";
}

}  // namespace

TreeState::TreeState(const BuildIndex& index)
    : index_(&index), sums_(index.list_count()), present_(index.sources().size()) {}

void TreeState::mark(std::size_t source) {
  if (!all_changed_) changed_.insert(source);
}

void TreeState::change(const std::string& path, std::string_view from, std::string_view to) {
  if (is_missing_submodule(path)) {
    missing_submodules_.erase(path);
    if (!to.empty()) missing_submodules_.insert(path);
    all_changed_ = true;
    return;
  }
  const auto use = index_->paths().find(path);
  const bool holds_flags = may_hold_flags(path);
  const bool usual = is_build_file(path);
  const bool extra = is_extra_build_file(path, index_->build_file_globs());
  if (use == index_->paths().end() && !holds_flags && !extra) return;
  Digest step = file_digest(path, to);
  step -= file_digest(path, from);
  if (holds_flags) build_config_ += step;
  if (usual) usual_build_files_ += step;
  if (extra) extra_build_files_ += step;
  const bool is_build_script = index_->is_build_script(path);
  if (is_build_script) build_scripts_[path] += step;
  all_changed_ = all_changed_ || usual || extra || is_build_script;
  if (use == index_->paths().end()) return;
  for (const std::size_t list : use->second.lists) {
    sums_[list] += step;
    for (const std::size_t source : index_->users_of_list(list)) mark(source);
  }
  if (const auto source = use->second.source) {
    present_[*source] = !to.empty();
    mark(*source);
  }
}

void TreeState::set_commit(const std::string& commit) {
  for (const std::string& either : {commit_, commit}) {
    for (auto [at, end] = index_->commit_only_sources().equal_range(either); at != end; ++at) mark(at->second);
  }
  commit_ = commit;
}

void TreeState::set_working_tree(std::optional<WorkingTree> working) {
  working_ = std::move(working);
  all_changed_ = true;
}

std::vector<std::size_t> TreeState::take_changed_sources() {
  // Between two build configurations of which nothing is known, nothing changes.
  for (const Digest& either : {build_config_when_taken_, build_config_}) {
    if (build_config_ == build_config_when_taken_) break;
    all_changed_ = all_changed_ || index_->has_build_entries(either);
    for (const std::size_t source : index_->sources_under(either)) mark(source);
  }
  build_config_when_taken_ = build_config_;
  std::vector<std::size_t> sources(changed_.begin(), changed_.end());
  if (all_changed_) {
    sources.resize(present_.size());
    std::iota(sources.begin(), sources.end(), 0);
  }
  changed_.clear();
  all_changed_ = false;
  return sources;
}

Digest TreeState::build_files() const {
  return Digest(usual_build_files_) += extra_build_files_;
}

Digest TreeState::content_key(std::size_t source) const {
  Digest key;
  for (const auto& [list, measurements] : index_->sources()[source].by_content) key += sums_[list];
  return key;
}

/// This checkout's own word comes first, and nobody else's drops what it has compiled from its working tree.
std::optional<TreeState::Listed> TreeState::listed_under(const Digest& state, const SourceIndex& source) const {
  if (!index_->has_build_entries(state)) return std::nullopt;
  const bool by_us = index_->has_own_build_entries(state);
  Listed found{.objects = {}, .by_build_config = state == build_config_};
  for (auto [at, end] = source.build_entries.equal_range(state); at != end; ++at) {
    const BuildEntry& build_entry = at->second;
    if (by_us && build_entry.checkout != index_->scope().checkout) continue;
    if (!by_us && working_ && !source.own.empty() && !build_entry.checkout.empty()) continue;
    found.objects.push_back(&build_entry);
    found.time = std::max(found.time, build_entry.time);
  }
  return found;
}

std::optional<TreeState::Listed> TreeState::listed(const SourceIndex& source) const {
  std::optional<Listed> by_build_config = listed_under(build_config_, source);
  std::optional<Listed> by_build_files = listed_under(build_files(), source);
  if (!by_build_config || !by_build_files) return by_build_config ? by_build_config : by_build_files;
  // A build tree may have been configured anew since it was last built.
  const bool is_outdated = working_ && by_build_files->time > by_build_config->time;
  return is_outdated || by_build_config->objects.empty() ? by_build_files : by_build_config;
}

bool TreeState::is_left_out(const SourceIndex& source) const {
  const std::optional<Listed> list = listed(source);
  if (!list || std::ranges::any_of(list->objects, &BuildEntry::live)) return false;
  const bool is_named = !list->objects.empty();
  const auto was_built_since = [&](const Measurement* m) {
    if (m->time <= list->time || m->origin == Origin::replayed || m->commit_only) return false;
    return list->by_build_config && is_named ? m->build_config == build_config_ : is_exact(*m);
  };
  const bool by_us = index_->has_own_build_entries(list->by_build_config ? build_config_ : build_files());
  if (working_ && !by_us && !is_named && !source.own.empty() && list->by_build_config) return false;
  return std::ranges::none_of(working_ && by_us ? source.own : source.all, was_built_since);
}

/// Whether the build makes nothing but PTX of it.
bool TreeState::is_ptx_target(const SourceIndex& source) const {
  if (const std::optional<Listed> list = listed(source);
      list && std::ranges::any_of(list->objects, &BuildEntry::live)) {
    return std::ranges::all_of(list->objects, [&](const BuildEntry* build_entry) {
      const auto last = std::ranges::find(source.all, build_entry->output, &Measurement::output);
      return !build_entry->live || (last != source.all.end() ? made_ptx(*last) : is_ptx_file(build_entry->output));
    });
  }
  const Measurements& compiles = source.own.empty() ? source.all : source.own;
  if (compiles.empty() || !made_ptx(compiles.front())) return false;
  return std::ranges::all_of(compiles, made_ptx);
}

/// A generated source is in no tree. It belongs to the build files under which it was seen.
bool TreeState::has_generated_source(const SourceIndex& source, const Measurements& matches) const {
  if (working_ && index_->has_own() && source.own.empty() && source.commit_only.empty()) return false;
  return !matches.empty() || std::ranges::any_of(source.all, [&](const Measurement* m) { return is_exact(*m); });
}

std::optional<std::string> TreeState::missing_submodule_of(const SourceIndex& source) const {
  for (const std::string& directory : missing_submodules_) {
    const auto lies_there = [&](const std::string& path) { return path.starts_with(directory); };
    if (lies_there(source.path) ||
        (!source.all.empty() && std::ranges::any_of(source.all[0]->inputs.items(), lies_there)))
      return directory.substr(0, directory.size() - 1);
  }
  return std::nullopt;
}

UnitState TreeState::unmatched(const SourceIndex& source, std::string variant) const {
  UnitState unit{.source = source.path, .variant = std::move(variant), .reason = why_unmatched(source)};
  if (const auto submodule = missing_submodule_of(source))
    unit.reason = "the submodule " + *submodule + " is not checked out here, or that commit of it is not fetched";
  return unit;
}

/// A generated file on disk may be left over from another state. What was built under this very build configuration
/// then says more than what fits that file, though the next build may generate something else again.
void TreeState::drop_stale(const SourceIndex& source, Measurements& matches) const {
  const auto is_stale = [&](const Measurement* m) { return working_->is_stale(*m); };
  std::erase_if(matches, [&](const Measurement* m) { return is_stale(m) && !working_->is_left_over(*m); });
  const auto is_of_another_config = [&](const Measurement* m) { return !has_build_config_confirmed(source, *m); };
  const bool has_evidence =
      std::ranges::any_of(matches, [&](const Measurement* m) { return is_confirmed(source, *m); });
  if (has_evidence || std::ranges::all_of(matches, is_of_another_config)) {
    std::erase_if(matches, is_stale);
  } else if (std::ranges::any_of(matches, is_stale)) {
    std::erase_if(matches, is_of_another_config);
  }
}

Measurements TreeState::matches_of(const SourceIndex& source) const {
  Measurements matches;
  Measurements rivals;
  for (const auto& [list, by_digest] : source.by_content) {
    const auto found = by_digest.find(sums_[list]);
    if (found == by_digest.end()) continue;
    matches.insert(matches.end(), found->second.begin(), found->second.end());
    rivals.push_back(found->second.front());
  }
  drop_those_that_lack_a_file(matches, rivals, commit_);
  if (working_) drop_stale(source, matches);
  if (const auto commit_only = source.commit_only.find(commit_); commit_only != source.commit_only.end()) {
    matches.insert(matches.end(), commit_only->second.begin(), commit_only->second.end());
  }
  std::ranges::stable_sort(matches, std::greater(),
                           [&](const Measurement* m) { return std::pair(is_exact(*m), m->time); });
  return matches;
}

std::vector<UnitState> TreeState::variants_of(const SourceIndex& source, const Measurements& matches,
                                              const Measurement& best) const {
  const auto of_output = [&](const std::string& output) {
    Measurements own;
    std::ranges::copy_if(matches, std::back_inserter(own), [&](const Measurement* m) { return m->output == output; });
    return settle(source, output, own);
  };
  std::vector<UnitState> units{of_output(best.output)};
  const auto siblings = source.siblings.find(best.output);
  if (siblings == source.siblings.end()) return units;
  const std::vector<const BuildEntry*> build_entries = listed(source).value_or(Listed{}).objects;
  for (const auto& sibling : siblings->second) {
    const auto is_live = [&](const BuildEntry* build_entry) {
      return build_entry->live && build_entry->output == sibling.first;
    };
    if (!build_entries.empty() && std::ranges::none_of(build_entries, is_live)) continue;
    const bool is_built_here = std::ranges::count(source.own, sibling.first, &Measurement::output) > 0;
    if (working_ && build_entries.empty() && !source.own.empty() && !is_built_here) continue;
    UnitState unit = of_output(sibling.first);
    const auto repeats = [&](const UnitState& other) {
      return !other.candidates.empty() && other.candidates[0]->flags == unit.candidates[0]->flags;
    };
    const auto twin = unit.candidates.empty() ? units.end() : std::ranges::find_if(units, repeats);
    if (twin != units.end()) {
      if (twin->candidates[0]->time < unit.candidates[0]->time) *twin = std::move(unit);
    } else if (!unit.candidates.empty() || sibling.second.contains(best.build_files)) {
      units.push_back(std::move(unit));
    }
  }
  return units;
}

std::vector<UnitState> TreeState::units_of(std::size_t number) const {
  const SourceIndex& source = index_->sources()[number];
  const bool has_log = source.commit_only.contains(commit_);
  if (!has_log && !source.all.empty() && source.by_content.empty()) return {unmatched(source, "")};
  if (!has_log && is_left_out(source)) return {};
  if (source.in_tree && !present_[number]) {
    const auto submodule = missing_submodule_of(source);
    if (submodule && source.path.starts_with(*submodule + "/")) return {unmatched(source, "")};
    return {};
  }
  Measurements matches = matches_of(source);
  if (!present_[number] && !has_generated_source(source, matches)) return {};
  if (is_ptx_target(source)) {
    return {{.source = source.path,
             .variant = "",
             .reason = "it is compiled to PTX, which has no register counts",
             .kind = UnknownKind::not_needed}};
  }
  std::erase_if(matches, made_ptx);
  if (const std::optional<Listed> list = source.siblings.empty() ? std::nullopt : listed(source)) {
    const auto is_listed = [&](const Measurement* m) {
      return std::ranges::any_of(list->objects, [&](const BuildEntry* build_entry) {
        return build_entry->live && build_entry->output == m->output;
      });
    };
    if (std::ranges::any_of(matches, is_listed)) std::erase_if(matches, std::not_fn(is_listed));
  }
  UnitState whole = settle(source, "", matches);
  if (source.siblings.empty() || whole.candidates.empty()) return {std::move(whole)};
  return variants_of(source, matches, *whole.candidates.front());
}

std::vector<UnitState> TreeState::units() const {
  std::vector<UnitState> all;
  for (std::size_t source = 0; source < present_.size(); ++source)
    std::ranges::move(units_of(source), std::back_inserter(all));
  std::ranges::sort(all, {}, [](const UnitState& unit) { return std::tie(unit.source, unit.variant); });
  return all;
}

}  // namespace regblame::analysis
