#include "analysis/hunks/ranking.hpp"

#include <algorithm>

#include "analysis/hunks/weight.hpp"

namespace regblame::analysis {

Nearness Ranking::nearness(const Selection& unit) const {
  Nearness nearest = Nearness::unrelated;
  if (drops_a_declaration(patch_.edits()[*unit.begin()])) return nearest;
  for (const std::size_t edit : unit) nearest = std::min(nearest, nearness_[edit]);
  return nearest;
}

std::vector<Selection> Ranking::units_of(const Selection& selection, bool by_line) const {
  std::vector<Selection> units;
  Selection dropped;
  const Edit* last = nullptr;
  std::map<std::string, Selection> repeated;
  for (const std::size_t number : selection) {
    const Edit& edit = patch_.edits()[number];
    if (!edit.repeated_edit.empty()) {
      repeated[edit.repeated_edit].insert(number);
      continue;
    }
    if (drops_a_declaration(edit)) {
      dropped.insert(number);
      continue;
    }
    const bool goes_on = last != nullptr && last->hunk == edit.hunk && last->scope == edit.scope &&
                         last->in_signature == edit.in_signature;
    if (by_line || !goes_on) units.emplace_back();
    units.back().insert(number);
    last = &edit;
  }
  for (const auto& [substitution, places] : repeated) units.insert(units.begin(), places);
  std::ranges::stable_sort(units, {}, [&](const Selection& unit) { return nearness(unit); });
  for (const std::size_t number : dropped) units.push_back({number});
  return units;
}

Selection Ranking::suspects_in(const Selection& selection) const {
  Selection own = selection;
  std::erase_if(own, [&](std::size_t edit) { return only_follows_a_renaming(patch_, patch_.edits()[edit]); });
  Selection suspects = needs_.tops_of(own.empty() ? selection : own);
  for (const std::size_t edit : selection) {
    if (adds_work(patch_.edits()[edit], nearness_[edit])) suspects.insert(edit);
  }
  return suspects;
}

Selection Ranking::weightiest_of(const Selection& tied, const SeenEdits& seen) const {
  std::map<std::size_t, Weight> weight;
  for (const std::size_t edit : tied) weight[edit] = weight_of(patch_, edit, nearness_[edit]);
  Selection found;
  for (const std::size_t edit : tied) {
    Selection group = needs_.tops_of(needs_.with_needs({edit}, tied));
    if (weight[edit] == Weight::none && (seen.needed.contains(edit) || !seen.counting.contains(edit))) {
      group = tied;
    } else if (seen.needed.contains(edit)) {
      // It might be the cause, so it gives way only to those that are there for more than compiling.
      group = united(group, less(tied, seen.needed));
    }
    if (std::ranges::all_of(group, [&](std::size_t other) { return weight[other] <= weight[edit]; }))
      found.insert(edit);
  }
  return found;
}

}  // namespace regblame::analysis
