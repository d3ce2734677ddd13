#include "core/identity/matcher.hpp"

#include <algorithm>

namespace regblame::core {

std::map<std::string, Group> group_by(const Group& group, const GroupKey& key) {
  std::map<std::string, Group> groups;
  for (const auto side : {&Group::before, &Group::after}) {
    for (Candidate* candidate : group.*side) {
      if (!candidate->settled) (groups[key(*candidate)].*side).push_back(candidate);
    }
  }
  groups.erase("");
  return groups;
}

void Matcher::pair(Candidate* before, Candidate* after, Match match) {
  const auto forbids = [&](const PairRule& rule) {
    return !rule.same && name_glob_matches(rule.before, before->name) && name_glob_matches(rule.after, after->name);
  };
  // "blur*" is not "blur*" must not part blur from itself.
  const bool itself = before->name.signature == after->name.signature;
  if (before->settled || after->settled || (!itself && std::ranges::any_of(hints_.rules, forbids))) return;
  before->settled = after->settled = true;
  pairs_.push_back({before->place, after->place, match});
}

void Matcher::pair_unique(const Group& group, const GroupKey& key, Match match) {
  for (const auto& [name, members] : group_by(group, key)) {
    if (members.one_to_one()) pair(members.before[0], members.after[0], match);
  }
}

void Matcher::pair_best(const Group& group, const std::function<int(const Candidate&, const Candidate&)>& score,
                        int least, Match match) {
  const Group open = group_by(group, [](const Candidate&) { return "all"; })["all"];
  const auto cell = [&](std::size_t row, std::size_t column) { return score(*open.before[row], *open.after[column]); };
  for (const auto& [row, column] : mutual_best(open.before.size(), open.after.size(), cell, least)) {
    pair(open.before[row], open.after[column], match);
  }
}

std::vector<std::pair<std::size_t, std::size_t>> mutual_best(std::size_t rows, std::size_t columns,
                                                             const std::function<int(std::size_t, std::size_t)>& score,
                                                             int least) {
  constexpr std::size_t most_comparisons = 250'000;  // beyond it, only the steps that look up keys are taken
  if (rows * columns > most_comparisons) return {};
  struct Best {
    int score = -1;
    std::size_t partner = 0;
    bool tied = false;
    void offer(int offered, std::size_t by) {
      if (offered >= score) *this = {offered, by, offered == score};
    }
  };
  std::vector<Best> of_row(rows);
  std::vector<Best> of_column(columns);
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t column = 0; column < columns; ++column) {
      const int value = score(row, column);
      of_row[row].offer(value, column);
      of_column[column].offer(value, row);
    }
  }
  std::vector<std::pair<std::size_t, std::size_t>> found;
  for (std::size_t row = 0; row < rows; ++row) {
    const Best& best = of_row[row];
    if (best.score < least || best.tied || of_column[best.partner].tied || of_column[best.partner].partner != row)
      continue;
    found.emplace_back(row, best.partner);
  }
  return found;
}

}  // namespace regblame::core
