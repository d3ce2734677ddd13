#include "analysis/hunks/tried_subsets.hpp"

#include <algorithm>

namespace regblame::analysis {
namespace {

bool has_any_of(const Strings& tokens, const std::set<std::string>& names) {
  return std::ranges::any_of(tokens, [&](const std::string& token) { return names.contains(token); });
}

}  // namespace

TriedSubsets::TriedSubsets(const Patch& patch, const Needs& needs, const HunkQuestion& question,
                           const HunkOracle& oracle)
    : patch_(patch), needs_(needs), oracle_(oracle) {
  outcomes_[{}] = {question.before};
  outcomes_[patch.everything()] = {question.after};
}

void TriedSubsets::learn(const std::vector<Selection>& selections) {
  std::vector<Selection> unknown;
  for (const Selection& selection : selections) {
    if (!is_known(selection) && std::ranges::count(unknown, selection) == 0) unknown.push_back(selection);
  }
  if (unknown.size() > oracle_.compiles_left()) {
    is_out_of_compiles_ = true;
    unknown.resize(oracle_.compiles_left());
  }
  if (unknown.empty()) return;
  std::vector<SubsetOutcome> outcomes = oracle_.outcomes(unknown);
  for (std::size_t at = 0; at < unknown.size(); ++at) outcomes_[unknown[at]] = std::move(outcomes.at(at));
  compiles_ += unknown.size();
}

MetricValue TriedSubsets::value(const Selection& selection) const {
  const auto found = outcomes_.find(selection);
  return found == outcomes_.end() ? std::nullopt : found->second.value;
}

/// Compilers put the name that they miss in quotes.
std::set<std::string> TriedSubsets::names_in_errors(const Selection& selection) const {
  std::set<std::string> names;
  if (!is_known(selection)) return names;
  for (const std::string_view line : lines_of(outcomes_.at(selection).errors)) {
    if (!contains(line, "error")) continue;
    const Strings parts = split(std::string(line) + " ", "\"'");
    for (std::size_t at = 1; at + 1 < parts.size(); at += 2) {
      const Strings words = split(parts[at].substr(0, parts[at].find_first_of("(<")), " :*&");
      if (!words.empty()) names.insert(words.back());
    }
  }
  return names;
}

Selection TriedSubsets::with_what_errors_ask(const Selection& selection, const Selection& within) const {
  const std::set<std::string> names = names_in_errors(selection);
  Selection wider = selection;
  for (const std::size_t number : within) {
    const Edit& edit = patch_.edits()[number];
    const std::set<std::string> declared = declared_in(edit.added);
    const bool declares = has_any_of({declared.begin(), declared.end()}, names) ||
                          (names.contains(edit.scope) && (edit.in_signature || edit.removed.empty()));
    const bool stops_using = has_any_of(edit.removed, names) && !has_any_of(edit.added, names);
    if (declares || stops_using) wider.insert(number);
  }
  return needs_.with_needs(wider, within);
}

Selection TriedSubsets::without_what_errors_blame(const Selection& selection) const {
  const std::set<std::string> names = names_in_errors(selection);
  Selection blamed;
  for (const std::size_t number : selection) {
    const Edit& edit = patch_.edits()[number];
    if (has_any_of(edit.added, names) != has_any_of(edit.removed, names)) blamed.insert(number);
  }
  return needs_.without(selection, blamed);
}

}  // namespace regblame::analysis
