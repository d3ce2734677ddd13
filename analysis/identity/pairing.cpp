#include "analysis/identity/pairing.hpp"

#include <algorithm>
#include <set>

#include "analysis/identity/matcher.hpp"

namespace regblame::analysis {
namespace {

/// Most steps of history change metrics alone, and need no name to be demangled.
bool pairs_in_order(std::span<const Kernel> before, std::span<const Kernel> after) {
  return std::ranges::equal(before, after, [](const Kernel& one, const Kernel& other) {
    const bool may_shift = contains(one.symbol, "Ul") || contains(one.symbol, "lambda");
    return one.symbol == other.symbol && one.arch == other.arch && one.source == other.source &&
           one.variant == other.variant && !(may_shift && metrics_differ(one, other));
  });
}

void pair_forced(Matcher& matcher) {
  for (const PairRule& rule : matcher.hints().rules) {
    if (!rule.same) continue;
    // A rule speaks of the step at which the old name went and the new one came, not of those where both stay.
    const auto chosen = [](const Candidates& side, const std::string& glob, const Candidates& other_side) {
      std::set<std::string> staying;
      for (const Candidate* candidate : other_side) staying.insert(candidate->name.signature);
      Candidates found;
      std::ranges::copy_if(side, std::back_inserter(found), [&](const Candidate* candidate) {
        return !staying.contains(candidate->name.signature) && name_glob_matches(glob, candidate->name);
      });
      return found;
    };
    const Group& all = matcher.all();
    const Group named{chosen(all.before, rule.before, all.after), chosen(all.after, rule.after, all.before)};
    if (named.one_to_one()) matcher.pair(named.before[0], named.after[0], Match::forced);
    pair_instances(matcher, named, Match::forced);
  }
}

/// The steps that need the same name, among kernels that `scope` puts together.
void pair_named(Matcher& matcher, const GroupKey& scope, Match same, Match new_parameters) {
  const auto by = [&](std::string KernelName::*part, bool placed_only) {
    return [&scope, part, placed_only](const Candidate& candidate) {
      if (!placed_only) return scope(candidate) + candidate.name.*part;
      return candidate.name.positions.empty() ? "" : scope(candidate) + without_positions(candidate.name.*part);
    };
  };
  for (const auto part : {&KernelName::signature, &KernelName::readable}) {
    for (const auto& [key, group] : group_by(matcher.all(), by(part, true))) {
      if (group.two_sided()) pair_sequence(matcher, group);
    }
  }
  for (const auto& [key, group] : group_by(matcher.all(), by(&KernelName::signature, false))) {
    if (group.one_to_one()) {
      matcher.pair(group.before[0], group.after[0], same);
    } else if (same == Match::symbol && group.before.size() == group.after.size()) {
      // A log names no sources, so a header's kernel is there once for each file that includes it.
      for (std::size_t at = 0; at < group.before.size(); ++at) matcher.pair(group.before[at], group.after[at], same);
    }
  }
  for (const auto& [key, group] : group_by(matcher.all(), by(&KernelName::readable, false))) {
    matcher.pair_best(group, common_parameters, group.one_to_one() ? 0 : 1, new_parameters);
  }
}

void pair_templates(Matcher& matcher, const GroupKey& scope) {
  std::map<std::string, Group> families;
  for (const auto side : {&Group::before, &Group::after}) {
    for (Candidate* candidate : matcher.all().*side) {
      if (!candidate->name.is_positioned_by_line)
        (families[scope(*candidate) + candidate->name.base].*side).push_back(candidate);
    }
  }
  for (const auto& [key, family] : families) pair_instances(matcher, family, Match::template_arguments);
}

void pair_architecture(Matcher& matcher) {
  const GroupKey unit = [](const Candidate& candidate) { return unit_key_of(*candidate.kernel); };
  const GroupKey source = [](const Candidate& candidate) { return candidate.kernel->source + '\n'; };
  const GroupKey anywhere = [](const Candidate&) { return "\n"; };
  pair_forced(matcher);
  pair_named(matcher, unit, Match::symbol, Match::parameters);
  pair_named(matcher, source, Match::symbol, Match::parameters);
  pair_named(matcher, anywhere, Match::moved, Match::moved);
  pair_templates(matcher, unit);
  pair_templates(matcher, anywhere);
  pair_absorbed(matcher, false);
  pair_renamed(matcher);
  pair_absorbed(matcher, true);
}

}  // namespace

std::string_view name_of(Match match) {
  constexpr std::string_view names[] = {"symbol",   "parameters", "template_arguments", "moved", "renamed",
                                        "position", "forced"};
  return names[static_cast<std::size_t>(match)];
}

Pairing pairing_of(std::span<const Kernel> before, std::span<const Kernel> after, const PairingHints& hints) {
  Pairing found;
  std::vector<KernelPair>& pairs = found.pairs;
  if (before.empty() || after.empty()) return found;
  if (pairs_in_order(before, after)) {
    for (std::size_t index = 0; index < before.size(); ++index) pairs.push_back({index, index, Match::symbol});
    return found;
  }
  std::vector<Candidate> candidates;
  candidates.reserve(before.size() + after.size());
  std::map<std::string, Group> by_arch;
  for (const auto& [kernels, side] : {std::pair(before, &Group::before), std::pair(after, &Group::after)}) {
    for (std::size_t index = 0; index < kernels.size(); ++index) {
      candidates.push_back({&kernels[index], index, parse_name(kernels[index].symbol)});
      (by_arch[kernels[index].arch].*side).push_back(&candidates.back());
    }
  }
  for (auto& [arch, group] : by_arch) {
    Matcher matcher(std::move(group), hints, pairs);
    pair_architecture(matcher);
  }
  std::ranges::sort(pairs, {}, &KernelPair::after);
  for (std::size_t at = 0; at < candidates.size(); ++at) {
    if (!candidates[at].undecided) continue;
    std::vector<std::size_t>& side = at < before.size() ? found.undecided_before : found.undecided_after;
    side.push_back(candidates[at].index);
  }
  return found;
}

std::vector<KernelPair> pair_kernels(std::span<const Kernel> before, std::span<const Kernel> after,
                                     const PairingHints& hints) {
  return pairing_of(before, after, hints).pairs;
}

}  // namespace regblame::analysis
