#include "core/history/tree_state.hpp"

#include <algorithm>
#include <numeric>

namespace regblame::core {
namespace {

template <class Predicate>
void keep_if_any(Measurements& measurements, Predicate wanted) {
  if (std::ranges::any_of(measurements, wanted)) std::erase_if(measurements, std::not_fn(wanted));
}

UnitState unmeasured(const SourceIndex& source, std::string variant, std::string reason) {
  return {source.path, std::move(variant), Standing::unmeasured, {}, 0, std::move(reason)};
}

std::string why_unmatched(const SourceIndex& source) {
  if (source.all.empty()) return "it was never compiled through regblame";
  const Measurement& newest = *source.all.front();
  if (newest.origin == Origin::logged) return "no log was recorded for this commit";
  if (newest.content == unmatchable) return newest.problem;
  return "this version of the file, or of a header that it includes, was never built";
}

}  // namespace

const Measurement* preferred(const UnitState& unit, const Distance& distance) {
  const std::size_t rivals = unit.exact > 0 ? unit.exact : unit.candidates.size();
  const Measurement* best = unit.candidates.at(0);
  const auto alike = [&](const Measurement* m) {
    return m->kernel_set == best->kernel_set && same_settings(*m, *best) && m->generated == best->generated;
  };
  if (!distance || std::ranges::all_of(unit.candidates, alike)) return best;
  std::size_t least = std::string::npos;
  for (std::size_t at = 0; at < rivals; ++at) {
    const std::size_t steps = distance(unit.candidates[at]->head).value_or(std::string::npos);
    if (steps < least) std::tie(best, least) = std::tie(unit.candidates[at], steps);
  }
  return best;
}

TreeState::TreeState(const BuildIndex& index)
    : index_(&index), sums_(index.list_count()), present_(index.sources().size()) {}

void TreeState::mark(std::size_t source) {
  if (!all_changed_) changed_.insert(source);
}

void TreeState::change(const std::string& path, std::string_view from, std::string_view to) {
  const auto use = index_->paths().find(path);
  const bool usual = is_build_file(path);
  const bool extra = is_extra_build_file(path, index_->build_file_globs());
  if (use == index_->paths().end() && !usual && !extra) return;
  Digest step = file_digest(path, to);
  step -= file_digest(path, from);
  if (usual) usual_build_files_ += step;
  if (extra) extra_build_files_ += step;
  all_changed_ = all_changed_ || usual || extra;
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
    for (auto [at, end] = index_->pinned_sources().equal_range(either); at != end; ++at) mark(at->second);
  }
  commit_ = commit;
}

void TreeState::set_staleness(std::function<bool(const Measurement&)> is_stale) {
  is_stale_ = std::move(is_stale);
  all_changed_ = true;
}

std::vector<std::size_t> TreeState::take_changed_sources() {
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

/// What was measured before regblame.toml named more build files has a digest without them.
bool TreeState::is_exact(const Measurement& m) const {
  return m.pinned || m.build_files == usual_build_files_ || m.build_files == build_files();
}

bool TreeState::is_confirmed(const SourceIndex& source, const Measurement& m) const {
  // A replay shows nothing about the flags that a commit really has, so it vouches only for other replays.
  return is_exact(m) || source.seen_flags.contains({build_files(), m.flags.digest(), false}) ||
         (m.origin == Origin::replayed && source.seen_flags.contains({build_files(), m.flags.digest(), true}));
}

std::vector<const Listing*> TreeState::listings_of(const SourceIndex& source) const {
  std::vector<const Listing*> listings;
  for (auto [at, end] = source.listings.equal_range(build_files()); at != end; ++at) listings.push_back(&at->second);
  return listings;
}

bool TreeState::is_left_out(const SourceIndex& source) const {
  if (!index_->has_listing(build_files())) return false;
  std::int64_t listed_at = 0;
  for (const Listing* listing : listings_of(source)) {
    if (listing->live) return false;
    listed_at = std::max(listed_at, listing->time);
  }
  return std::ranges::none_of(source.all, [&](const Measurement* m) {
    return m->time > listed_at && m->origin != Origin::replayed && !m->pinned && is_exact(*m);
  });
}

Measurements TreeState::matches_of(const SourceIndex& source) const {
  Measurements matches;
  for (const auto& [list, by_digest] : source.by_content) {
    const auto found = by_digest.find(sums_[list]);
    if (found == by_digest.end()) continue;
    std::ranges::copy_if(found->second, std::back_inserter(matches),
                         [&](const Measurement* m) { return !is_stale_ || !is_stale_(*m); });
  }
  if (const auto pinned = source.pinned.find(commit_); pinned != source.pinned.end()) {
    matches.insert(matches.end(), pinned->second.begin(), pinned->second.end());
  }
  std::ranges::stable_sort(matches, std::greater(),
                           [&](const Measurement* m) { return std::pair(is_exact(*m), m->time); });
  return matches;
}

UnitState TreeState::settle(const SourceIndex& source, std::string variant, const Measurements& matches) const {
  if (matches.empty()) return unmeasured(source, std::move(variant), why_unmatched(source));
  Measurements pool = matches;
  keep_if_any(pool, [&](const Measurement* m) { return is_confirmed(source, *m); });
  keep_if_any(pool, [](const Measurement* m) { return m->origin != Origin::replayed; });
  const Measurements rivals = pool;
  std::erase_if(pool, [&](const Measurement* m) {
    return m->stage == Stage::before_link && std::ranges::any_of(rivals, [&](const Measurement* linked) {
             return linked->stage == Stage::final && linked->problem.empty() && linked->flags == m->flags &&
                    linked->toolchain == m->toolchain;
           });
  });
  // A side product, such as a .ptx file, does not take the object's place.
  const Measurement& best = *pool.front();
  const auto stands = [&](const Measurement* m) {
    return m->problem.empty() && (best.problem.empty() || m->output != best.output);
  };
  if (std::ranges::none_of(pool, stands)) return unmeasured(source, std::move(variant), best.problem);
  std::erase_if(pool, std::not_fn(stands));
  const Standing standing = is_confirmed(source, *pool.front()) ? Standing::measured : Standing::assumed;
  const auto exact = std::ranges::count_if(pool, [&](const Measurement* m) { return is_exact(*m); });
  return {source.path, std::move(variant), standing, std::move(pool), static_cast<std::size_t>(exact), ""};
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
  const auto listings = listings_of(source);
  for (const auto& sibling : siblings->second) {
    const auto is_live = [&](const Listing* listing) { return listing->live && listing->output == sibling.first; };
    if (!listings.empty() && std::ranges::none_of(listings, is_live)) continue;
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
  if (!source.pinned.contains(commit_) && !source.all.empty() && source.by_content.empty()) {
    return {unmeasured(source, "", why_unmatched(source))};
  }
  if ((source.in_tree && !present_[number]) || (!source.pinned.contains(commit_) && is_left_out(source))) return {};
  Measurements matches = matches_of(source);
  if (matches.empty() && !present_[number]) {
    // A generated source is in no tree. It belongs to the build files under which it was seen.
    const bool seen = std::ranges::any_of(source.all, [&](const Measurement* m) { return is_exact(*m); });
    if (!seen) return {};
  }
  if (!source.siblings.empty()) {
    const auto listings = listings_of(source);
    keep_if_any(matches, [&](const Measurement* m) {
      return std::ranges::any_of(listings,
                                 [&](const Listing* listing) { return listing->live && listing->output == m->output; });
    });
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

}  // namespace regblame::core
