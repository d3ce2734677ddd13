// Of the measurements whose inputs a tree holds, those that are valid for it.

#include <algorithm>

#include "analysis/history/tree_state.hpp"

namespace regblame::analysis {
namespace {

bool same_compile_flags(const Measurement& one, const Measurement& other) {
  return one.flags == other.flags && one.toolchain == other.toolchain;
}

/// A link's metrics take the place of its compile's, and a link that failed that of both until one succeeds.
void drop_superseded_by_link(Measurements& pool) {
  const Measurements rivals = pool;
  std::erase_if(pool, [&](const Measurement* m) {
    return m->stage == Stage::before_link && std::ranges::any_of(rivals, [&](const Measurement* linked) {
             const bool has_metrics = linked->problem.empty() || linked->made == Made::failed_link;
             return linked->stage == Stage::final && has_metrics && same_compile_flags(*linked, *m);
           });
  });
}

}  // namespace

const Measurement* preferred(const UnitState& unit, const Distance& distance) {
  const std::size_t rivals = unit.exact > 0 ? unit.exact : unit.candidates.size();
  const Measurement* best = unit.candidates.at(0);
  const auto alike = [&](const Measurement* m) {
    return m->kernel_set == best->kernel_set && same_flags_and_toolchain(*m, *best) && m->generated == best->generated;
  };
  if (!distance || std::ranges::all_of(unit.candidates, alike)) return best;
  std::size_t least = std::string::npos;
  for (const Measurement* rival : std::span(unit.candidates).first(rivals)) {
    const std::size_t steps = distance(rival->head).value_or(std::string::npos);
    if (steps >= least) continue;
    best = rival;
    least = steps;
  }
  return best;
}

/// What was measured before regblame.toml named more build files has a digest without them.
bool TreeState::is_exact(const Measurement& m) const {
  return m.commit_only || m.build_files == usual_build_files_ || m.build_files == build_files();
}

bool TreeState::has_flags_confirmed(const SourceIndex& source, const Measurement& m) const {
  // A replay shows nothing about the flags that a commit really has, so it vouches only for other replays.
  return is_exact(m) || source.seen_flags.contains({build_files(), m.flags.digest(), false}) ||
         (m.origin == Origin::replayed && source.seen_flags.contains({build_files(), m.flags.digest(), true}));
}

bool TreeState::has_build_config_confirmed(const SourceIndex& source, const Measurement& m) const {
  return m.commit_only || m.build_config == build_config_ ||
         source.seen_build_configs.contains({build_config_, outcome_of_build_config(m)});
}

bool TreeState::has_scripts_confirmed(const SourceIndex& source, const Measurement& m) const {
  const auto is_unchanged = [&](const std::string& entry) {
    const auto script = build_scripts_.find(generated_path(entry));
    return script != build_scripts_.end() && generated_entry(script->second, script->first) == entry;
  };
  if (std::ranges::all_of(m.build_scripts.items(), is_unchanged) || has_build_config_confirmed(source, m)) return true;
  // A build tree here that has these flags today is what is built here, whatever a script would configure.
  const std::optional<Listed> list = working_ ? listed_under(build_files(), source) : std::nullopt;
  return list && index_->has_own_build_entries(build_files()) &&
         std::ranges::count(list->objects, m.flags.digest(), &BuildEntry::flags) > 0;
}

bool TreeState::is_confirmed(const SourceIndex& source, const Measurement& m) const {
  if (!has_flags_confirmed(source, m) || (working_ && working_->is_stale(m))) return false;
  if (!m.build_config || m.origin == Origin::replayed) return true;
  if (!has_scripts_confirmed(source, m)) return false;
  if (m.generated.items().empty()) return true;
  // Any script or template may shape a generated file. In the working tree, one that lies outside has been looked at.
  return has_build_config_confirmed(source, m) || (working_ && !reads_generated_files(m));
}

UnitState TreeState::best_evidence(const SourceIndex& source, const Measurements& matches) const {
  UnitState unit{.source = source.path, .variant = "", .candidates = matches};
  Measurements& pool = unit.candidates;
  const bool confirmed = keep_if_any(pool, [&](const Measurement* m) { return is_confirmed(source, *m); });
  unit.evidence = confirmed ? Evidence::measured : Evidence::assumed;
  keep_if_any(pool, [](const Measurement* m) { return m->origin != Origin::replayed; });
  const auto is_of_this_config = [&](const Measurement* m) { return has_build_config_confirmed(source, *m); };
  unit.build_config_confirmed = confirmed && std::ranges::any_of(pool, is_of_this_config);
  if (unit.build_config_confirmed)
    std::erase_if(pool, [&](const Measurement* m) { return m->build_config && !is_of_this_config(m); });
  return unit;
}

/// Another worktree's or machine's flags make a history of their own, beside this one.
void TreeState::prefer_own_flags(const SourceIndex& source, UnitState& unit) const {
  const auto used = source.own_flags.find(build_config_);
  const auto is_used_here = [&](const Measurement* m) {
    if (index_->is_own(*m) || m->commit_only || m->origin == Origin::replayed) return true;
    if (m->in_scratch && !working_ && source.reproduced_build_configs.contains(build_config_)) return true;
    const auto is_alike = [&](const Measurement* own) { return same_compile_flags(*own, *m); };
    return std::ranges::any_of(used != source.own_flags.end() ? used->second : source.own, is_alike);
  };
  const bool any = keep_if_any(unit.candidates, is_used_here);
  unit.other_flags = !any && used != source.own_flags.end();
}

/// The working tree is what was built here. Another checkout's metrics only fill in for a compile that is still to
/// come.
void TreeState::prefer_own_build(const SourceIndex& source, const Measurements& matches, UnitState& unit) const {
  Measurements own;
  std::ranges::copy_if(matches, std::back_inserter(own), [&](const Measurement* m) { return index_->is_own(*m); });
  std::ranges::stable_sort(own, std::greater(), &Measurement::time);
  Measurements& pool = unit.candidates;
  const auto is_in_pool = [&](const Measurement* m) { return std::ranges::count(pool, m) > 0; };
  const auto is_imported = [](const Measurement* m) { return m->imported; };
  if (!own.empty() && !is_in_pool(own[0])) {
    // Where the build files differ in comments alone, other flags under them are a local setting.
    const bool only_comments_differ = own[0]->build_config && own[0]->build_code == working_->build_code &&
                                      !is_exact(*own[0]) && own[0]->build_scripts == pool[0]->build_scripts &&
                                      generated_differences(*own[0], *pool[0]).empty();
    if (only_comments_differ) {
      pool.insert(pool.begin(), own[0]);
      unit.build_config_confirmed = false;
    } else if (std::ranges::all_of(pool, is_imported)) {
      unit = best_evidence(source, own);
    }
  }
  std::ranges::stable_sort(pool, std::greater(), [&](const Measurement* m) {
    return index_->is_own(*m) ? std::optional(m->time) : std::nullopt;
  });
  if (source.own.empty() || index_->is_own(*pool[0]) || pool[0]->commit_only) return;
  const auto last = std::ranges::find(source.own, pool[0]->output, &Measurement::output);
  const Measurement& last_here = last != source.own.end() ? **last : *source.own.front();
  unit.not_this_build = !keep_if_any(pool, [&](const Measurement* m) { return same_compile_flags(*m, last_here); });
}

UnitState TreeState::settle(const SourceIndex& source, std::string variant, const Measurements& matches) const {
  if (matches.empty()) return unmatched(source, std::move(variant));
  UnitState unit = best_evidence(source, matches);
  if (working_) prefer_own_build(source, matches, unit);
  prefer_own_flags(source, unit);
  unit.variant = std::move(variant);
  Measurements& pool = unit.candidates;
  drop_superseded_by_link(pool);
  // A side product that has no metrics does not take the object's place.
  const Measurement& best = *pool.front();
  std::erase_if(pool, [&](const Measurement* m) {
    return !m->problem.empty() || (!best.problem.empty() && m->output == best.output);
  });
  if (pool.empty()) {
    unit.evidence = Evidence::unmeasured;
    unit.reason = best.problem;
    unit.kind = best.origin == Origin::replayed ? UnknownKind::not_compiled : UnknownKind::not_reported;
    if (best.made == Made::failed_link) unit.failed_link = &best;
  }
  if (!working_)
    unit.exact =
        static_cast<std::size_t>(std::ranges::count_if(pool, [&](const Measurement* m) { return is_exact(*m); }));
  return unit;
}

}  // namespace regblame::analysis
