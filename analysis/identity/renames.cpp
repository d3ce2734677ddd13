// Renames. No single sign is proof, so signs are added up, and a pair needs `enough` of them.

#include <algorithm>
#include <set>

#include "analysis/identity/matcher.hpp"

namespace regblame::analysis {
namespace {

constexpr int enough = 4;

/// "fwd" for "forward".
bool abbreviates(const std::string& brief, const std::string& full) {
  if (brief.size() < 3 || brief[0] != full[0]) return brief == full;
  std::size_t matched = 0;
  for (const char c : full) matched += matched < brief.size() && brief[matched] == c ? 1U : 0U;
  return matched == brief.size();
}

/// Without the words of the kernel's own name, since a function among them is often renamed with it:
/// copy_flt<copy_1_flt<int>> has what copy_scalar<copy_1_scalar<int>> has.
Strings own_arguments(const KernelName& name) {
  const Strings own = split(name.leaf, "_");
  Strings arguments;
  for (const std::string& argument : name.arguments) {
    const std::string plain = plain_name("<" + argument);
    Strings words = split(plain, "<>, _");
    // Only a function's name is touched, and a lambda's scope is none.
    if (argument.starts_with('&'))
      std::erase_if(words, [&](const std::string& word) { return std::ranges::count(own, word) > 0; });
    arguments.push_back(argument.starts_with('&') ? join(words, " ") : argument);
  }
  return arguments;
}

struct Relatives {
  Candidates members;
  Strings words;
  std::set<std::string> parameters;
  std::set<Strings> arguments;  ///< as own_arguments()
  std::multiset<std::string> metrics;
  const Candidate& first() const { return *members[0]; }
};

int name_evidence(const Relatives& before, const Relatives& after) {
  if (before.first().name.leaf == after.first().name.leaf) return enough + 1;
  if (before.words.empty() || after.words.empty()) return 0;
  if (join(before.words, "") == join(after.words, "")) return enough;
  std::size_t common = 0;
  for (const std::string& word : before.words) {
    common +=
        std::ranges::any_of(
            after.words, [&](const std::string& other) { return abbreviates(word, other) || abbreviates(other, word); })
            ? 1U
            : 0U;
  }
  const std::size_t total = before.words.size() + after.words.size();
  // A word that is added may be a refinement; one that is replaced, as forward by backward, may be another kernel.
  if (common >= std::min(before.words.size(), after.words.size()) && 3 * common >= total) return 3;
  if (common >= 2 && common >= std::min(before.words.size(), after.words.size())) return 2;
  return 4 * common >= total ? 1 : 0;
}

int shape_evidence(const Relatives& before, const Relatives& after) {
  int evidence = 0;
  const Candidate& sample = before.first();
  if (before.parameters == after.parameters) evidence += std::ranges::count(sample.name.parameters, ',') >= 5 ? 2 : 1;
  const auto common = static_cast<std::size_t>(std::ranges::count_if(
      before.arguments, [&](const Strings& arguments) { return after.arguments.contains(arguments); }));
  if (common >= 3 && 3 * common >= 2 * std::max(before.arguments.size(), after.arguments.size())) {
    evidence += 2;
  } else if (before.arguments == after.arguments && !sample.name.arguments.empty()) {
    evidence += 1;
  }
  // Small kernels have the same metrics by chance.
  const bool telling = sample.kernel->at(metric::registers) > 32 || sample.kernel->at(metric::shared_bytes) > 0 ||
                       sample.kernel->at(metric::stack_bytes) > 0 || before.members.size() >= 3;
  const bool rare = sample.kernel->at(metric::registers) > 64 || sample.kernel->at(metric::spill_store_bytes) > 0;
  if (before.metrics == after.metrics) evidence += 1 + (telling ? 1 : 0) + (rare ? 1 : 0);
  return evidence;
}

int evidence_for(const Relatives& before, const Relatives& after, const PairingHints& hints) {
  if (before.first().name.is_positioned_by_line != after.first().name.is_positioned_by_line) return 0;
  const int by_name = name_evidence(before, after);
  int evidence = by_name + shape_evidence(before, after);
  // A name that only grew, with most of the parameters that it had.
  if (by_name == 3 && before.parameters != after.parameters) {
    const int kept = common_parameters(before.first(), after.first());
    if (kept >= 3 && 2 * kept > std::ranges::count(before.first().name.parameters, ',') + 1) ++evidence;
  }
  if (hints.source_likeness) {
    if (const auto alike = hints.source_likeness(before.first().name.leaf, after.first().name.leaf)) {
      if (*alike >= 0.8) return evidence + (*alike > 0.97 ? enough + 1 : 3);
      if (*alike >= 0.55) return evidence + 2;
      if (*alike < 0.3 && by_name < enough) evidence -= 2;
    }
  }
  return evidence;
}

/// The families of one side whose name the other side does not have.
std::vector<Relatives> unmatched_families(const Candidates& side, const Candidates& other_side) {
  std::set<std::string> known;
  for (const Candidate* candidate : other_side) known.insert(candidate->name.base);
  std::map<std::string, Relatives> families;
  for (Candidate* candidate : side) {
    if (candidate->settled || known.contains(candidate->name.base)) continue;
    Relatives& family = families[candidate->name.base];
    if (family.members.empty()) family.words = words_of_leaf(candidate->name.leaf);
    family.members.push_back(candidate);
    family.parameters.insert(candidate->name.parameters);
    family.arguments.insert(own_arguments(candidate->name));
    family.metrics.insert(metrics_key(*candidate->kernel));
  }
  std::vector<Relatives> found;
  found.reserve(families.size());
  for (auto& [base, family] : families) found.push_back(std::move(family));
  return found;
}

void pair_relatives(Matcher& matcher, const Group& family) {
  const auto index = [](const Candidate& candidate) { return unit_key_of(*candidate.kernel); };
  if (family.before[0]->name.is_positioned_by_line) {
    const auto kind = [](const Candidate& candidate) {
      return without_positions(candidate.name.readable.substr(candidate.name.base.size()));
    };
    for (const auto& [key, loops] : group_by(family, kind)) {
      if (loops.two_sided()) pair_sequence(matcher, loops);
    }
    return;
  }
  const auto by_arguments = [&](const Candidate& candidate) {
    return index(candidate) + join(own_arguments(candidate.name), "\n");
  };
  matcher.pair_unique(family, by_arguments, Match::renamed);
  for (const auto& [key, in_unit] : group_by(family, index)) pair_instances(matcher, in_unit, Match::renamed);
  pair_instances(matcher, family, Match::renamed);
}

/// What a family may have kept through a rename: its last name, each word and number of that, or its shape.
std::set<std::string> keys_of(const Relatives& family) {
  const KernelName& name = family.first().name;
  std::set<std::string> keys{"name " + name.leaf, "words " + join(family.words, ""),
                             "shape " + name.parameters + *family.metrics.begin()};
  for (std::size_t at = 0; at < family.words.size(); ++at) {
    keys.insert(family.words[at]);
    if (at > 0) keys.insert(family.words[at - 1] + " " + family.words[at]);
    Strings others = family.words;
    others.erase(others.begin() + static_cast<std::ptrdiff_t>(at));
    keys.insert("words " + join(others, ""));
  }
  const std::string number = name.leaf.substr(name.leaf.find_last_not_of("0123456789") + 1);
  if (!number.empty()) keys.insert({number, number + " " + join(family.words, "")});
  return keys;
}

/// The pairs that share a key which few others have.
std::vector<Cell> likely_cells(const std::vector<Relatives>& gone, const std::vector<Relatives>& come) {
  constexpr std::size_t most_for_a_key = 64;
  struct Holders {
    std::vector<std::size_t> rows;
    std::vector<std::size_t> columns;
  };
  std::map<std::string, Holders> by_key;
  for (std::size_t row = 0; row < gone.size(); ++row) {
    for (const std::string& key : keys_of(gone[row])) by_key[key].rows.push_back(row);
  }
  for (std::size_t column = 0; column < come.size(); ++column) {
    for (const std::string& key : keys_of(come[column])) by_key[key].columns.push_back(column);
  }
  std::set<Cell> cells;
  for (const auto& [key, holders] : by_key) {
    if (holders.rows.size() * holders.columns.size() > most_for_a_key) continue;
    for (const Cell& cell : all_cells(holders.rows.size(), holders.columns.size()))
      cells.insert({holders.rows[cell.row], holders.columns[cell.column]});
  }
  return {cells.begin(), cells.end()};
}

/// Returns false if there were too many to compare each with each.
bool pair_best_relatives(Matcher& matcher) {
  const std::vector<Relatives> gone = unmatched_families(matcher.all().before, matcher.all().after);
  const std::vector<Relatives> come = unmatched_families(matcher.all().after, matcher.all().before);
  const bool are_few = gone.size() * come.size() <= most_comparisons;
  const auto score = [&](const Cell& cell) { return evidence_for(gone[cell.row], come[cell.column], matcher.hints()); };
  for (const Cell& cell :
       mutual_best(are_few ? all_cells(gone.size(), come.size()) : likely_cells(gone, come), score, enough))
    pair_relatives(matcher, {gone[cell.row].members, come[cell.column].members});
  return are_few;
}

Candidates members_of(const std::vector<Relatives>& families) {
  Candidates members;
  for (const Relatives& family : families) members.insert(members.end(), family.members.begin(), family.members.end());
  return members;
}

}  // namespace

void pair_renamed(Matcher& matcher) {
  // What the first round leaves of many is mostly few enough for the second.
  for (int round = 0; round < 2; ++round) {
    if (pair_best_relatives(matcher)) return;
  }
  const Group& all = matcher.all();
  give_up(
      {members_of(unmatched_families(all.before, all.after)), members_of(unmatched_families(all.after, all.before))});
}

}  // namespace regblame::analysis
