// Instances of a template whose arguments were added, dropped or changed.

#include <algorithm>
#include <set>

#include "analysis/identity/matcher.hpp"

namespace regblame::analysis {
namespace {

constexpr std::size_t most_arguments = 64;

std::string key_of_arguments(const Strings& arguments) {
  return "<" + join(arguments, "\n");
}

std::string key_without(const Strings& arguments, std::size_t start, std::size_t count) {
  Strings kept = arguments;
  kept.erase(kept.begin() + static_cast<std::ptrdiff_t>(start),
             kept.begin() + static_cast<std::ptrdiff_t>(start + count));
  return key_of_arguments(kept);
}

bool is_neutral(const std::string& argument) {
  return argument == "false" || argument == "0" || argument == "void" || argument.ends_with(")0");
}

/// Of the instances that one old instance could have become: the only one, else the only one with its parameters,
/// with neutral new arguments, or with its metrics.
Candidate* successor_of(const Candidate& shorter, const Candidates& longer, std::size_t start, std::size_t count) {
  if (longer.size() == 1) return longer[0];
  Candidates neutral;
  Candidates same_parameters;
  Candidates alike;
  for (Candidate* candidate : longer) {
    const auto added = std::span(candidate->name.arguments).subspan(start, count);
    if (std::ranges::all_of(added, is_neutral)) neutral.push_back(candidate);
    if (candidate->name.parameters == shorter.name.parameters) same_parameters.push_back(candidate);
    if (!metrics_differ(*candidate->kernel, *shorter.kernel)) alike.push_back(candidate);
  }
  if (same_parameters.size() == 1) return same_parameters[0];
  if (neutral.size() == 1) return neutral[0];
  return alike.size() == 1 ? alike[0] : nullptr;
}

/// A run of arguments was put in, or taken out, at one place. The place that explains the most instances is taken.
void pair_resized(Matcher& matcher, const Candidates& shorter, const Candidates& longer, bool grew, Match match) {
  const std::size_t kept = shorter[0]->name.arguments.size();
  const std::size_t count = longer[0]->name.arguments.size() - kept;
  std::vector<std::pair<Candidate*, Candidate*>> best;
  for (std::size_t start = kept + 1; start-- > 0;) {  // appending is the commonest, and wins a tie
    const auto key = [&](const Candidate& candidate) {
      const Strings& arguments = candidate.name.arguments;
      return arguments.size() == kept ? key_of_arguments(arguments) : key_without(arguments, start, count);
    };
    std::vector<std::pair<Candidate*, Candidate*>> found;
    for (const auto& [text, group] : group_by({shorter, longer}, key)) {
      if (group.before.size() != 1 || group.after.empty()) continue;
      if (Candidate* successor = successor_of(*group.before[0], group.after, start, count))
        found.emplace_back(group.before[0], successor);
    }
    if (found.size() > best.size()) best = std::move(found);
  }
  for (const auto& [small, large] : best) matcher.pair(grew ? small : large, grew ? large : small, match);
}

std::set<std::string> values_at(const Candidates& side, std::size_t index, std::size_t arity) {
  std::set<std::string> values;
  for (const Candidate* candidate : side) {
    if (candidate->name.arguments.size() == arity) values.insert(candidate->name.arguments[index]);
  }
  return values;
}

/// Arguments changed in place. A value that other instances still have was not changed, but dropped from this one.
void pair_changed(Matcher& matcher, const Group& open, const Group& family, Match match) {
  const std::size_t arity = open.before[0]->name.arguments.size();
  std::vector<std::set<std::string>> old_values;
  std::vector<std::set<std::string>> new_values;
  for (std::size_t index = 0; index < arity; ++index) {
    old_values.push_back(values_at(family.before, index, arity));
    new_values.push_back(values_at(family.after, index, arity));
  }
  const auto lasting_part = [&](const Candidate& candidate) {
    Strings arguments = candidate.name.arguments;
    bool other_code = false;
    for (std::size_t index = 0; index < arity; ++index) {
      if (old_values[index].contains(arguments[index]) && new_values[index].contains(arguments[index])) continue;
      // With another lambda it is another kernel, unless the function around it was only renamed.
      other_code = other_code || contains(arguments[index], "lambda#");
      arguments[index] = "?";
    }
    return key_of_arguments(arguments) + (other_code ? metrics_key(*candidate.kernel) : "");
  };
  matcher.pair_unique(open, lasting_part, match);
  // Several values went and came, as when an enumeration or a namespace is renamed.
  const auto numbers_and_metrics = [&](const Candidate& candidate) {
    std::string key = lasting_part(candidate) + metrics_key(*candidate.kernel);
    for (const std::string& word : split(join(candidate.name.arguments, ","), "<>(), "))
      key += to_integer(word) ? " " + word : "";
    return key;
  };
  const auto unqualified = [](const Candidate& candidate) {
    Strings words = split(join(candidate.name.arguments, ","), "<>(), ");
    for (std::string& word : words) word.erase(0, contains(word, "lambda#") ? 0 : word.rfind(':') + 1);
    return key_of_arguments(words);
  };
  matcher.pair_unique(open, unqualified, match);
  matcher.pair_unique(open, numbers_and_metrics, match);
}

}  // namespace

void pair_instances(Matcher& matcher, const Group& family, Match match) {
  if (!family.two_sided()) return;
  matcher.pair_unique(
      family,
      [](const Candidate& candidate) { return key_of_arguments(candidate.name.arguments) + candidate.name.parameters; },
      match);
  matcher.pair_unique(
      family, [](const Candidate& candidate) { return key_of_arguments(candidate.name.arguments); }, match);

  const auto by_arity = group_by(family, [](const Candidate& candidate) {
    return candidate.name.arguments.size() <= most_arguments ? std::to_string(candidate.name.arguments.size()) : "";
  });
  for (const auto& [old_arity, old_group] : by_arity) {
    if (old_group.two_sided()) pair_changed(matcher, old_group, family, match);
    for (const auto& [new_arity, new_group] : by_arity) {
      if (old_arity == new_arity || old_group.before.empty() || new_group.after.empty()) continue;
      const bool grew = old_group.before[0]->name.arguments.size() < new_group.after[0]->name.arguments.size();
      pair_resized(matcher, grew ? old_group.before : new_group.after, grew ? new_group.after : old_group.before, grew,
                   match);
    }
  }
  if (family.one_to_one() && family.before[0]->name.positions.empty())
    matcher.pair(family.before[0], family.after[0], match);
}

}  // namespace regblame::analysis
