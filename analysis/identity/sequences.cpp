// Kernels that are named by their place. Order survives an insertion, so the two lists are aligned in order, by
// metrics.

#include <algorithm>
#include <cstdlib>
#include <set>

#include "analysis/identity/matcher.hpp"

namespace regblame::analysis {
namespace {

int affinity(const Candidate& one, const Candidate& other) {
  const bool same_place = one.name.positions == other.name.positions;
  if (metrics_key(*one.kernel) == metrics_key(*other.kernel)) return same_place ? 9 : 8;
  // A lambda's number says nothing once the count has changed; a loop that kept its line is most likely the same.
  const int placed = same_place && one.name.is_positioned_by_line ? 3 : 0;
  const std::int64_t first = one.kernel->at(metric::registers).value_or(0);
  const std::int64_t second = other.kernel->at(metric::registers).value_or(0);
  if (!metrics_differ(*one.kernel, *other.kernel)) return placed + 4;
  return placed + (4 * std::abs(first - second) <= std::max(first, second) ? 2 : 0);
}

/// For each of `few`, its partner among `many` if all the best order-keeping alignments agree on it.
std::vector<std::pair<Candidate*, Candidate*>> align(const Candidates& few, const Candidates& many) {
  // few[i] can only be many[i + skip]; `ahead` is the best score up to that choice, `behind` the best from it on.
  const std::size_t skips = many.size() - few.size() + 1;
  constexpr std::size_t most_cells = 1'000'000;
  if (few.size() * skips > most_cells) {
    give_up({few, many});
    return {};
  }
  using Table = std::vector<std::vector<int>>;
  Table own(few.size(), std::vector<int>(skips));
  for (std::size_t i = 0; i < few.size(); ++i) {
    for (std::size_t skip = 0; skip < skips; ++skip) own[i][skip] = affinity(*few[i], *many[i + skip]);
  }
  Table ahead = own;
  Table behind = own;
  for (std::size_t step = 1; step < few.size(); ++step) {
    const std::size_t back = few.size() - 1 - step;
    int best_ahead = 0;
    int best_behind = 0;
    for (std::size_t skip = 0; skip < skips; ++skip) {
      ahead[step][skip] += best_ahead = std::max(best_ahead, ahead[step - 1][skip]);
      behind[back][skips - 1 - skip] += best_behind = std::max(best_behind, behind[back + 1][skips - 1 - skip]);
    }
  }
  const int best = std::ranges::max(behind[0]);
  std::vector<std::pair<Candidate*, Candidate*>> found;
  for (std::size_t i = 0; i < few.size(); ++i) {
    Candidates partners;
    for (std::size_t skip = 0; skip < skips; ++skip) {
      if (ahead[i][skip] + behind[i][skip] - own[i][skip] == best) partners.push_back(many[i + skip]);
    }
    if (partners.size() == 1) found.emplace_back(few[i], partners[0]);
  }
  return found;
}

bool is_reordering(const Group& group) {
  std::multiset<std::string> before;
  std::multiset<std::string> after;
  for (const Candidate* candidate : group.before) before.insert(metrics_key(*candidate->kernel));
  for (const Candidate* candidate : group.after) after.insert(metrics_key(*candidate->kernel));
  return before == after;
}

Match how_paired(const Candidate& before, const Candidate& after) {
  if (before.kernel->source != after.kernel->source) return Match::moved;
  if (before.name.positions != after.name.positions) return Match::position;
  return before.name.signature == after.name.signature ? Match::symbol : Match::parameters;
}

}  // namespace

void pair_sequence(Matcher& matcher, Group group) {
  for (auto* side : {&group.before, &group.after}) {
    std::ranges::stable_sort(*side, [](const Candidate* one, const Candidate* other) {
      return std::tie(one->name.positions, one->name.signature) <
             std::tie(other->name.positions, other->name.signature);
    });
  }
  const auto pair = [&](Candidate* before, Candidate* after) {
    matcher.pair(before, after, how_paired(*before, *after));
  };
  if (is_reordering(group)) {
    for (const auto& [key, alike] :
         group_by(group, [](const Candidate& candidate) { return metrics_key(*candidate.kernel); })) {
      for (std::size_t at = 0; at < alike.before.size(); ++at) pair(alike.before[at], alike.after[at]);
    }
  } else if (group.before.size() <= group.after.size()) {
    for (const auto& [before, after] : align(group.before, group.after)) pair(before, after);
  } else {
    for (const auto& [after, before] : align(group.after, group.before)) pair(before, after);
  }
  for (const auto side : {&Group::before, &Group::after}) {
    for (Candidate* candidate : group.*side) candidate->settled = true;
  }
}

}  // namespace regblame::analysis
