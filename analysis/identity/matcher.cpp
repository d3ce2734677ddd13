#include "analysis/identity/matcher.hpp"

#include <algorithm>

namespace regblame::analysis {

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
  before->undecided = after->undecided = false;
  pairs_.push_back({before->index, after->index, match});
}

void Matcher::pair_unique(const Group& group, const GroupKey& key, Match match) {
  for (const auto& [name, members] : group_by(group, key)) {
    if (members.one_to_one()) pair(members.before[0], members.after[0], match);
  }
}

void Matcher::pair_best(const Group& group, const std::function<int(const Candidate&, const Candidate&)>& score,
                        int least, Match match) {
  const Group open = group_by(group, [](const Candidate&) { return "all"; })["all"];
  if (open.before.size() * open.after.size() > most_comparisons) return give_up(open);
  const auto score_of = [&](const Cell& cell) { return score(*open.before[cell.row], *open.after[cell.column]); };
  for (const Cell& cell : mutual_best(all_cells(open.before.size(), open.after.size()), score_of, least)) {
    pair(open.before[cell.row], open.after[cell.column], match);
  }
}

int common_parameters(const Candidate& one, const Candidate& other) {
  const auto list = [](const std::string& text) {
    return text.size() < 2 ? Strings{} : split_list(text.substr(1, text.size() - 2));
  };
  const Strings first = list(one.name.parameters);
  const Strings second = list(other.name.parameters);
  const auto leading = std::ranges::mismatch(first, second).in1 - first.begin();
  const auto trailing =
      std::mismatch(first.rbegin(), first.rend(), second.rbegin(), second.rend()).first - first.rbegin();
  return static_cast<int>(leading + trailing);
}

Strings words_of_leaf(const std::string& leaf) {
  std::string spaced;
  for (std::size_t at = 0; at < leaf.size(); ++at) {
    const auto upper = [](char c) { return c >= 'A' && c <= 'Z'; };
    if (at > 0 && ((upper(leaf[at]) && !upper(leaf[at - 1])) || is_digit(leaf[at]) != is_digit(leaf[at - 1])))
      spaced += '_';
    spaced += leaf[at];
  }
  Strings words = split(lowercase(spaced), "_");
  if (!words.empty() && is_digit(words.back()[0])) words.pop_back();
  std::erase_if(words, [](const std::string& word) {
    return word == "kernel" || word == "k" || word == "v" || word == "impl" || word == "cuda" || word == "gpu" ||
           word == "new";
  });
  return words;
}

void give_up(const Group& group) {
  for (const auto side : {&Group::before, &Group::after}) {
    for (Candidate* candidate : group.*side) candidate->undecided = candidate->undecided || !candidate->settled;
  }
}

std::vector<Cell> all_cells(std::size_t rows, std::size_t columns) {
  std::vector<Cell> cells;
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t column = 0; column < columns; ++column) cells.push_back({row, column});
  }
  return cells;
}

std::vector<Cell> mutual_best(const std::vector<Cell>& cells, const std::function<int(const Cell&)>& score, int least) {
  struct Best {
    int score = -1;
    std::size_t partner = 0;
    bool tied = false;
    void offer(int offered, std::size_t by) {
      if (offered >= score) *this = {offered, by, offered == score};
    }
  };
  std::size_t size = 0;
  for (const Cell& cell : cells) size = std::max({size, cell.row + 1, cell.column + 1});
  std::vector<Best> of_row(size);
  std::vector<Best> of_column(size);
  for (const Cell& cell : cells) {
    const int value = score(cell);
    of_row[cell.row].offer(value, cell.column);
    of_column[cell.column].offer(value, cell.row);
  }
  std::vector<Cell> found;
  for (std::size_t row = 0; row < size; ++row) {
    const Best& best = of_row[row];
    if (best.score < least || best.tied || of_column[best.partner].tied || of_column[best.partner].partner != row)
      continue;
    found.push_back({row, best.partner});
  }
  return found;
}

}  // namespace regblame::analysis
