#include "analysis/hunks/proof.hpp"

#include <algorithm>
#include <numeric>

namespace regblame::analysis {
namespace {

std::vector<std::size_t> places_of(const std::vector<Hunk>& hunks) {
  std::vector<std::size_t> places(hunks.size());
  std::iota(places.begin(), places.end(), 0);
  return places;
}

/// Adds what is known of each hunk alone. Returns how many raise the metric by themselves.
std::size_t add_parts(HunkResult& result, const Patch& patch, const TriedSubsets& tried, const Selection& all) {
  std::size_t raising = 0;
  for (const auto& [selection, outcome] : tried.known()) {
    if (!outcome.value || selection == all || !std::ranges::includes(all, selection)) continue;
    const std::vector<Hunk> part = hunks_of(patch, tried, selection);
    const auto same = part.size() == 1 ? std::ranges::find(result.hunks, part.front()) : result.hunks.end();
    if (same == result.hunks.end()) continue;
    result.proofs.push_back({.hunks = {static_cast<std::size_t>(same - result.hunks.begin())}, .value = outcome.value});
    if (outcome.value > tried.value({})) ++raising;
  }
  return raising;
}

void put_in_source_order(HunkResult& result) {
  const std::vector<Hunk> found = result.hunks;
  std::ranges::stable_sort(result.hunks, {}, [](const Hunk& hunk) { return std::tie(hunk.file, hunk.line); });
  for (Proof& proof : result.proofs) {
    for (std::size_t& place : proof.hunks)
      place = static_cast<std::size_t>(std::ranges::find(result.hunks, found[place]) - result.hunks.begin());
    std::ranges::sort(proof.hunks);
  }
}

HunkResult undetermined(const Patch& patch, const TriedSubsets& tried, const Selection& fewest, bool is_one_unit) {
  HunkResult result{.suspects = hunks_of(patch, tried, fewest),
                    .cleared = hunks_of(patch, tried, less(patch.code(), fewest))};
  if (!tried.value(fewest) || (result.cleared.empty() && !is_one_unit)) return result;
  result.hunks = result.suspects;
  result.proofs.push_back({.hunks = places_of(result.hunks), .value = tried.value(fewest)});
  return result;
}

}  // namespace

std::vector<Hunk> hunks_of(const Patch& patch, const TriedSubsets& tried, const Selection& selection) {
  return patch.hunks(selection,
                     [&](std::size_t one, std::size_t next) { return !tried.value({one}) || !tried.value({next}); });
}

HunkResult result_of(const Patch& patch, const TriedSubsets& tried, const ProvedEdits& proved, bool is_one_unit) {
  if (proved.causes.empty()) return undetermined(patch, tried, proved.fewest, is_one_unit);
  const auto hunks = [&](const Selection& selection) { return hunks_of(patch, tried, selection); };
  HunkResult result;
  Selection needed;
  Selection guilty;
  for (const RaisingEdits& raising : proved.causes) {
    Proof proof{.more_hunks = hunks(less(raising.all, raising.cause)).size(), .value = tried.value(raising.all)};
    for (Hunk& hunk : hunks(raising.cause)) {
      proof.hunks.push_back(result.hunks.size());
      result.hunks.push_back(std::move(hunk));
    }
    result.proofs.push_back(std::move(proof));
    needed = united(needed, raising.all);
    guilty = united(guilty, raising.cause);
  }
  result.needed = hunks(less(needed, guilty));
  const MetricValue remaining = tried.value(proved.rest);
  result.proofs.push_back({.reverted = true,
                           .hunks = places_of(result.hunks),
                           .more_hunks = hunks(less(less(proved.whole, proved.rest), guilty)).size(),
                           .value = remaining});
  result.suspects = hunks(proved.rewrite);

  const bool is_joint = proved.causes.size() == 1 && result.hunks.size() > 1;
  const bool each_raises = is_joint && add_parts(result, patch, tried, proved.causes.front().all) > 1;
  if (proved.causes.size() > 1 || each_raises || remaining > tried.value({}) || !proved.rewrite.empty()) {
    result.verdict = HunkVerdict::several;
  } else {
    result.verdict = is_joint ? HunkVerdict::joint : HunkVerdict::single;
  }
  put_in_source_order(result);
  return result;
}

}  // namespace regblame::analysis
