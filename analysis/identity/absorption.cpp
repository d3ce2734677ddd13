// Kernels whose name, or a part of it, became a template argument.

#include <algorithm>
#include <set>

#include "analysis/identity/matcher.hpp"

namespace regblame::analysis {
namespace {

using Bag = std::multiset<std::string>;

Bag names_in(const KernelName& name) {
  const Strings names = split(without_namespaces(plain_name(name.readable)), "<>, ");
  return {names.begin(), names.end()};
}

/// With each type in one spelling.
Bag words_in(const KernelName& name) {
  static const std::map<std::string, std::string> types{
      {"f16", "half"},    {"fp16", "half"}, {"f32", "float"},     {"fp32", "float"}, {"f64", "double"},
      {"fp64", "double"}, {"i32", "int"},   {"bf16", "bfloat16"}, {"kernel", ""},    {"nv", ""}};
  Bag words;
  for (const std::string& word : split(lowercase(without_namespaces(plain_name(name.readable))), "<>, _"))
    words.insert(types.contains(word) ? types.at(word) : word);
  words.erase("");
  return words;
}

/// Those that are not settled, and whose name the other side does not have.
Candidates strangers_among(const Candidates& side, const Candidates& other_side) {
  std::set<std::string> known;
  for (const Candidate* candidate : other_side) known.insert(candidate->name.base);
  Candidates found;
  std::ranges::copy_if(side, std::back_inserter(found), [&](const Candidate* candidate) {
    return !candidate->settled && candidate->name.positions.empty() && !known.contains(candidate->name.base);
  });
  return found;
}

}  // namespace

void pair_absorbed(Matcher& matcher, bool by_words) {
  Group open{strangers_among(matcher.all().before, matcher.all().after), {}};
  std::ranges::copy_if(matcher.all().after, std::back_inserter(open.after), [](const Candidate* candidate) {
    return !candidate->settled && !candidate->name.arguments.empty() && candidate->name.positions.empty();
  });
  if (!open.two_sided() || open.before.size() * open.after.size() > most_comparisons) return;
  std::map<const Candidate*, Bag> bags;
  for (const Candidates* side : {&open.before, &open.after}) {
    for (const Candidate* candidate : *side)
      bags[candidate] = by_words ? words_in(candidate->name) : names_in(candidate->name);
  }
  constexpr int most_words_added = 3;
  const auto score = [&](const Candidate& before, const Candidate& after) {
    const Bag& older = bags.at(&before);
    const Bag& newer = bags.at(&after);
    const bool is_alike =
        !by_words || before.name.parameters == after.name.parameters || !metrics_differ(*before.kernel, *after.kernel);
    if (older.empty() || !is_alike || before.kernel->source != after.kernel->source ||
        !std::ranges::includes(newer, older))
      return 0;
    return 1 + most_words_added -
           static_cast<int>(std::min<std::size_t>(newer.size() - older.size(), most_words_added + 1));
  };
  matcher.pair_best(open, score, 1, Match::renamed);
}

}  // namespace regblame::analysis
