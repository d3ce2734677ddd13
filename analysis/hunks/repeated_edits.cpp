#include "analysis/hunks/repeated_edits.hpp"

#include <algorithm>

#include "model/text.hpp"
#include "model/tokens.hpp"

namespace regblame::analysis {
namespace {

/// As 0.5f is to 0.5, and sqrtf to sqrt.
bool is_the_same_but_for_precision(const std::string& one, const std::string& other) {
  return one == other || lowercase(one) == other + "f" || lowercase(other) == one + "f";
}

}  // namespace

void mark_repeated_edits(std::vector<Edit>& edits) {
  constexpr std::size_t fewest_places = 6;
  std::map<std::string, std::vector<Edit*>> by_substitution;
  std::vector<Edit*> of_suffixes;
  for (Edit& edit : edits) {
    if (edit.is_cosmetic || edit.removed.size() != edit.added.size()) continue;
    std::set<std::string> substitutions;
    for (std::size_t at = 0; at < edit.added.size(); ++at) {
      if (!is_the_same_but_for_precision(edit.removed[at], edit.added[at]))
        substitutions.insert(edit.removed[at] + " -> " + edit.added[at]);
    }
    if (substitutions.empty()) of_suffixes.push_back(&edit);
    if (substitutions.size() == 1 && is_name(*substitutions.begin()))
      by_substitution[*substitutions.begin()].push_back(&edit);
  }
  // Literals and functions follow a change of type, or are such an edit by themselves.
  const char* const precision = by_substitution.contains("double -> float") ? "double -> float" : "float -> double";
  std::ranges::copy(
      of_suffixes,
      std::back_inserter(by_substitution[by_substitution.contains(precision) ? precision : "the suffix f"]));
  for (const auto& [substitution, places] : by_substitution) {
    if (places.size() < fewest_places) continue;
    for (Edit* edit : places) edit->repeated_edit = substitution;
  }
}

}  // namespace regblame::analysis
