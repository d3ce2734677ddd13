#include "analysis/history/attempts.hpp"

#include <algorithm>

namespace regblame::analysis {
namespace {

UnitState unit_of_attempt(const UnitState& unit, const Measurement* attempt) {
  return {.source = unit.source, .variant = unit.variant, .evidence = Evidence::measured, .candidates = {attempt}};
}

}  // namespace

std::vector<Attempt> attempts_against(const BuildIndex& index, const TreeView& base, const std::string& head,
                                      const ComparisonContext& context) {
  std::multimap<std::string, const UnitState*> units;
  for (const UnitState& unit : base.units) units.emplace(unit.source, &unit);
  std::vector<Attempt> attempts;
  for (const SourceIndex& source : index.sources()) {
    const bool is_linked = std::ranges::count(source.own, Stage::final, &Measurement::stage) > 0;
    for (const Measurement* m : source.own) {
      if (m->head != head || !m->problem.empty() || m->origin == Origin::replayed ||
          (is_linked && m->stage != Stage::final))
        continue;
      TreeView before;
      for (auto [at, end] = units.equal_range(source.path); at != end; ++at) {
        if (at->second->variant.empty() || at->second->variant == m->output) before.units.push_back(*at->second);
      }
      const UnitState unit =
          before.units.empty()
              ? UnitState{.source = source.path, .variant = "", .evidence = Evidence::measured, .candidates = {}}
              : before.units.front();
      // The base is the last compile of its files before this commit, or else the first since. Later ones are attempts.
      Measurements earlier = unit.candidates;
      std::erase_if(earlier, [&](const Measurement* other) { return other->stage != m->stage; });
      if (!earlier.empty()) {
        const Measurement* const first = std::ranges::min(earlier, {}, [&](const Measurement* one) {
          return std::pair(one->head == head, one->head == head ? one->time : -one->time);
        });
        if (first == m) continue;
        before.units = {unit_of_attempt(unit, first)};
      }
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
