#include "analysis/history/attempts.hpp"

#include <algorithm>

namespace regblame::analysis {
namespace {

UnitState unit_of_attempt(const UnitState& unit, const Measurement* attempt) {
  return {.source = unit.source, .variant = unit.variant, .evidence = Evidence::measured, .candidates = {attempt}};
}

}  // namespace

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
