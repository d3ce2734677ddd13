#pragma once
// Two questions about sets that several parts ask.

#include <algorithm>
#include <iterator>
#include <set>
#include <vector>

namespace regblame::inline model {

/// From 0 to 1: the share of their members that the two have in common (the Dice coefficient).
template <class Member>
double similarity(const std::multiset<Member>& one, const std::multiset<Member>& other) {
  std::vector<Member> common;
  std::ranges::set_intersection(one, other, std::back_inserter(common));
  if (common.empty()) return 0;
  return 2.0 * static_cast<double>(common.size()) / static_cast<double>(one.size() + other.size());
}

/// `start` and all that it leads to. `next_of` gives the nodes that one leads to, and is asked once for each.
template <class Node, class NextOf>
std::set<Node> reachable(std::set<Node> start, NextOf next_of) {
  std::vector<Node> waiting(start.begin(), start.end());
  while (!waiting.empty()) {
    const Node node = std::move(waiting.back());
    waiting.pop_back();
    for (const Node& next : next_of(node)) {
      if (start.insert(next).second) waiting.push_back(next);
    }
  }
  return start;
}

}  // namespace regblame::model
