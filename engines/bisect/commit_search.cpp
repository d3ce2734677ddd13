#include "engines/bisect/commit_search.hpp"

#include <algorithm>

#include "analysis/history/merge_descent.hpp"
#include "replay/compile_pool.hpp"

namespace regblame::engines {
namespace {

using system::CommitNode;

/// The first parents from `bad` back to `good`, oldest first; with `only_readers`, only those that change a file of the
/// unit.
std::vector<CommitNode> suspects_between(const system::Git& git, const std::string& good, const std::string& bad,
                                         const CommitOracle& oracle, bool only_readers) {
  const std::string head = bad.empty() ? oracle.head : bad;
  std::vector<CommitNode> line = git.first_parents(head, good);
  std::erase_if(line, [](const CommitNode& node) { return node.parents.empty(); });
  std::vector<std::pair<std::string, std::string>> pairs;
  for (const CommitNode& node : line) pairs.emplace_back(node.parents[0], node.id);
  const auto changes = git.changes(pairs);
  std::vector<CommitNode> suspects;
  for (std::size_t at = line.size(); at-- > 0;) {
    if (!only_readers || std::ranges::any_of(changes[at], oracle.reads, &system::FileChange::path))
      suspects.push_back(line[at]);
  }
  if (bad.empty()) suspects.push_back({"", {head}});
  return suspects;
}

/// Narrows `culprit` along one line of first parents. Returns the commit if there is just one left.
std::optional<CommitNode> halve(std::vector<CommitNode> line, std::int64_t target, const CommitOracle& oracle,
                                Culprit& culprit) {
  std::set<std::string> skipped;
  while (true) {
    culprit.candidates.clear();
    for (auto node = line.rbegin(); node != line.rend(); ++node) culprit.candidates.push_back(node->id);
    // The newest is known to be bad. Of the others, the one nearest the middle that may compile.
    std::optional<std::size_t> pick;
    const auto off_centre = [&](std::size_t at) {
      return std::abs(2 * static_cast<std::ptrdiff_t>(at) + 2 - std::ssize(line));
    };
    for (std::size_t at = 0; at + 1 < line.size(); ++at) {
      if (!skipped.contains(line[at].id) && (!pick || off_centre(at) < off_centre(*pick))) pick = at;
    }
    if (!pick) return line.size() == 1 ? std::optional(line[0]) : std::nullopt;
    const MetricValue value = oracle.value(line[*pick].id);
    const auto after_pick = line.begin() + static_cast<std::ptrdiff_t>(*pick) + 1;
    if (!value) {
      skipped.insert(line[*pick].id);
    } else if (*value >= target) {
      culprit.bad = line[*pick].id;
      line.erase(after_pick, line.end());
    } else {
      culprit.good = line[*pick].id;
      line.erase(line.begin(), after_pick);
    }
  }
}

void narrow(const system::Git& git, std::int64_t target, const CommitOracle& oracle, Culprit& culprit) {
  auto found = halve(suspects_between(git, culprit.good, culprit.bad, oracle, true), target, oracle, culprit);
  // Both cost no compile, unless the commits in between read files that neither end does.
  if (found && (oracle.value(found->parents[0]) >= target || oracle.value(found->id) < target)) {
    found = halve(suspects_between(git, culprit.good, culprit.bad, oracle, false), target, oracle, culprit);
  }
  if (!found) return;
  const MetricValue of_parent = oracle.value(found->parents[0]);
  if (!of_parent || *of_parent >= target) {  // `good` is not on this line of first parents
    culprit.candidates.push_back(found->parents[0]);
    return;
  }
  culprit.good = found->parents[0];
  culprit.bad = found->id;
  culprit.parents = found->parents;
}

Culprit search_line(const system::Git& git, const std::string& good, const std::string& bad, std::int64_t target,
                    const CommitOracle& oracle) {
  Culprit culprit{.good = good, .bad = bad};
  try {
    narrow(git, target, oracle, culprit);
  } catch (const replay::OutOfCompiles&) {
    culprit.complete = false;
  }
  return culprit;
}

/// Where the compiles run out, `merge` is left incomplete.
std::optional<Culprit> search_merged_sides(const system::Git& git, Culprit& merge, std::int64_t target,
                                           const CommitOracle& oracle) {
  try {
    for (std::size_t parent = 1; parent < merge.parents.size(); ++parent) {
      const std::string& tip = merge.parents[parent];
      const std::vector<CommitNode> side = git.first_parents(tip, merge.parents[0]);
      if (side.empty() || side.back().parents.empty() || oracle.value(tip) < target) continue;
      const std::string fork = side.back().parents[0];
      if (const MetricValue at_fork = oracle.value(fork); at_fork && *at_fork < target)
        return search_line(git, fork, tip, target, oracle);
    }
  } catch (const replay::OutOfCompiles&) {
    merge.complete = false;
  }
  return std::nullopt;
}

}  // namespace

Culprit find_commit(const system::Git& git, const std::string& good, const std::string& bad, std::int64_t target,
                    const CommitOracle& oracle) {
  const auto in_merged_side = [&](Culprit& merge) { return search_merged_sides(git, merge, target, oracle); };
  auto descent = analysis::descend_into_merges(search_line(git, good, bad, target, oracle), in_merged_side);
  if (descent.merge) descent.culprit.merged_in = descent.merge->bad;
  return descent.culprit;
}

bool is_one_change(const system::Git& git, const std::string& good, const std::string& bad,
                   const CommitOracle& oracle) {
  const std::vector<CommitNode> suspects = suspects_between(git, good, bad, oracle, true);
  return suspects.size() == 1 && suspects.front().parents.size() == 1;
}

std::optional<std::string> find_lower(const system::Git& git, const std::string& bad, std::int64_t target,
                                      const CommitOracle& oracle) {
  std::vector<CommitNode> line = suspects_between(git, "", bad, oracle, true);
  std::ranges::reverse(line);
  // Where the kernel is not there, the stride went too far: what is left lies between that and the last one.
  std::size_t end = line.size();
  for (std::size_t start = 0, stride = 1; start < end; stride *= 2) {
    const std::size_t at = end < line.size() ? (start + end) / 2 : std::min(start + stride, end) - 1;
    const MetricValue value = oracle.value(line[at].parents[0]);
    if (value && *value < target) return line[at].parents[0];
    if (value) {
      start = at + 1;
    } else {
      end = at;
    }
  }
  return std::nullopt;
}

}  // namespace regblame::engines
