#include "analysis/history/attempts.hpp"

#include <algorithm>

namespace regblame::analysis {
namespace {

UnitState unit_of_attempt(const UnitState& unit, const Measurement* attempt) {
  return {.source = unit.source, .variant = unit.variant, .evidence = Evidence::measured, .candidates = {attempt}};
}

/// Those made in this checkout while `head` was checked out, newest first.
Measurements compiles_at(const SourceIndex& source, const std::string& head) {
  const bool is_linked = std::ranges::count(source.own, Stage::final, &Measurement::stage) > 0;
  Measurements compiles = source.own;
  std::erase_if(compiles, [&](const Measurement* m) {
    return m->head != head || !m->problem.empty() || m->origin == Origin::replayed ||
           (is_linked && m->stage != Stage::final);
  });
  return compiles;
}

/// The base's files may have been compiled under experimental flags too. This takes the flags that most of `compiles`
/// have, and of equals the fewest. Null if there is no candidate.
const Measurement* with_usual_flags(Measurements candidates, Stage stage, const Measurements& compiles) {
  std::erase_if(candidates, [&](const Measurement* m) { return m->stage != stage; });
  if (candidates.empty()) return nullptr;
  return std::ranges::min(candidates, {}, [&](const Measurement* candidate) {
    const auto has_its_flags = [&](const Measurement* m) {
      return m != candidate && same_flags_and_toolchain(*m, *candidate);
    };
    return std::tuple(-std::ranges::count_if(compiles, has_its_flags), candidate->flags.items().size(),
                      candidate->time);
  });
}

}  // namespace

std::vector<Attempt> attempts_against(const BuildIndex& index, const TreeView& base, const std::string& head,
                                      const ComparisonContext& context) {
  std::multimap<std::string, const UnitState*> units;
  for (const UnitState& unit : base.units) units.emplace(unit.source, &unit);
  std::vector<Attempt> attempts;
  for (const SourceIndex& source : index.sources()) {
    const Measurements compiles = compiles_at(source, head);
    for (const Measurement* m : compiles) {
      UnitState unit{.source = source.path, .variant = "", .evidence = Evidence::measured, .candidates = {}};
      TreeView before;
      for (auto [at, end] = units.equal_range(source.path); at != end; ++at) {
        if (!at->second->variant.empty() && at->second->variant != m->output) continue;
        unit = *at->second;
        before.units = {unit};
      }
      const Measurement* const usual = with_usual_flags(unit.candidates, m->stage, compiles);
      if (m == usual && m == compiles.back()) continue;  // the build that the attempts began from
      if (usual != nullptr) before.units = {unit_of_attempt(unit, usual)};
      TreeView after;
      after.units = {unit_of_attempt(unit, m)};
      ComparisonContext own = context;
      own.are_chosen = true;
      own.changed = {source.path};
      attempts.push_back({.source = source.path, .time = m->time, .comparison = compare(before, after, own)});
      for (Change& change : attempts.back().comparison.changes) change.cause.files.clear();
    }
  }
  std::ranges::sort(attempts, {}, &Attempt::time);
  return attempts;
}

Comparison compare_attempts(const BuildIndex& index, const TreeView& working_tree, ComparisonContext context) {
  std::map<std::string, const SourceIndex*> sources;
  for (const SourceIndex& source : index.sources()) sources[source.path] = &source;
  TreeView before;
  TreeView after;
  std::vector<Unknown> lone;

  for (const UnitState& unit : working_tree.units) {
    Measurements attempts = sources.at(unit.source)->own;
    std::erase_if(attempts, [&](const Measurement* m) {
      return !m->problem.empty() || m->origin == Origin::replayed ||
             (!unit.variant.empty() && m->output != unit.variant);
    });
    if (attempts.empty()) continue;
    const Measurement& last = *attempts.front();
    const auto earlier = std::ranges::find_if(attempts, [&](const Measurement* m) {
      return m->stage == last.stage &&
             (m->content != last.content || m->kernel_set != last.kernel_set || !same_flags_and_toolchain(*m, last));
    });
    if (earlier == attempts.end()) {
      lone.push_back({.source = unit.source,
                      .reason = "only one version of it was compiled here",
                      .kind = UnknownKind::not_needed,
                      .variant = unit.variant});
      continue;
    }
    before.units.push_back(unit_of_attempt(unit, *earlier));
    after.units.push_back(unit_of_attempt(unit, &last));
    if ((*earlier)->content != last.content) context.changed.push_back(unit.source);
  }

  context.are_chosen = true;
  Comparison comparison = compare(before, after, context);
  // Which of a unit's files differed is not kept.
  for (Change& change : comparison.changes) change.cause.files.clear();
  comparison.unmeasured_before.insert(comparison.unmeasured_before.end(), lone.begin(), lone.end());
  return comparison;
}

}  // namespace regblame::analysis
