#include "analysis/hunks/hunk_search.hpp"

#include <algorithm>
#include <numeric>

#include <utility>
#include "analysis/hunks/cause.hpp"
#include "analysis/hunks/proof.hpp"
#include "analysis/hunks/ranking.hpp"
#include "analysis/hunks/tried_subsets.hpp"
#include "analysis/hunks/weight.hpp"

namespace regblame::analysis {
namespace {

/// Splitting hunks into lines only sharpens an answer, so it gets no more than this.
constexpr std::size_t compiles_for_lines = 4;
/// Nor does the search for each further cause.
constexpr std::size_t compiles_for_more = 6;
constexpr std::size_t no_limit = std::numeric_limits<std::size_t>::max() / 2;
/// An answer should have no more than this. With so many found, no further cause is looked for.
constexpr std::size_t enough_hunks = 3;

class HunkSearch {
 public:
  HunkSearch(const Patch& patch, const HunkQuestion& question, const HunkOracle& oracle)
      : patch_(patch),
        needs_(patch),
        ranking_(patch, needs_, nearness_of(patch, question.kernel_words, question.lines)),
        tried_(patch, needs_, question, oracle),
        question_(question),
        before_(question.before),
        after_(question.after) {}

  HunkResult run() {
    const ProvedEdits proved = prove();
    HunkResult result = result_of(patch_, tried_, proved, ranking_.units_of(proved.fewest, false).size() <= 1);
    for (Hunk& hunk : result.hunks) hunk.key_lines = key_lines_of(hunk, question_.gains);
    return result;
  }

 private:
  ProvedEdits prove() {
    Selection whole = patch_.code();
    Selection first = smallest_within(whole, after_);
    if (first == whole) tried_.learn({whole});
    if (tried_.value(first) < after_ && !tried_.is_out_of_compiles()) {  // what looked like layout was not
      whole = patch_.everything();
      first = smallest_within(whole, after_);
    }
    if (tried_.is_out_of_compiles()) return {.fewest = first};

    std::vector<RaisingEdits> causes{raising_edits_of(first, whole)};
    Selection whole_rise;
    if (count_hunks(causes.front().cause) > enough_hunks) {
      // A rewrite. Nobody reads all of it, but a few of its lines may make most of the rise.
      const std::int64_t half_way = after_ - (after_ - before_) / 2;
      const RaisingEdits part =
          raising_edits_of(smallest_within(smallest_reaching(half_way), half_way, compiles_for_more));
      if (count_hunks(part.cause) <= enough_hunks) whole_rise = std::exchange(causes.front(), part).cause;
    }
    Selection rest = reverted(whole, causes.front().cause);
    while (whole_rise.empty() && tried_.value(rest) > before_ && hunks_in(causes) < enough_hunks &&
           !tried_.is_out_of_compiles()) {
      const Selection next = smallest_within(rest, before_ + 1, compiles_for_more);
      if (tried_.is_out_of_compiles() ||
          count_hunks(ranking_.weightiest_of(ranking_.suspects_in(next), seen_)) > enough_hunks)
        break;
      const RaisingEdits further = raising_edits_of(next, rest);
      if (hunks_in(causes) + count_hunks(further.cause) > enough_hunks) break;
      causes.push_back(further);

      rest = reverted(rest, causes.back().cause);
    }
    if (!tried_.is_known(rest)) return {.fewest = first};
    if (tried_.value(causes.front().all) >= after_) whole_rise.clear();
    return {.causes = causes, .fewest = first, .whole = whole, .rest = rest, .rewrite = whole_rise};
  }

  bool may_compile() const { return !tried_.is_out_of_compiles() && tried_.compiles() < stop_at_; }

  /// Compiles them side by side. One that does not compile is tried once more, with what its errors ask for.
  void probe(std::vector<Selection>& subsets, const Selection& within) {
    tried_.learn(subsets);
    for (Selection& subset : subsets) {
      if (tried_.value(subset)) continue;
      const Selection wider = tried_.with_what_errors_ask(subset, within);
      if (wider != within && may_compile()) subset = wider;
    }
    tried_.learn(subsets);
  }

  /// Reverts the unlikeliest of `units` from `best`, as many as can go. Returns how many have to stay.
  std::size_t revert_most(Selection& best, const Selection& kept, const std::vector<Selection>& units,
                          std::int64_t target) {
    const Selection within = best;
    const auto subset_of = [&](std::size_t count) {
      const auto end = units.begin() + static_cast<std::ptrdiff_t>(count);
      return needs_.with_needs(std::accumulate(units.begin(), end, kept, united), within);
    };
    const auto likeliest = static_cast<std::size_t>(std::ranges::count_if(
        units, [&](const Selection& unit) { return ranking_.nearness(unit) == ranking_.nearness(units.front()); }));
    std::size_t least = kept.empty() ? 1 : 0;
    std::size_t enough = units.size();
    bool fewer_compile = true;
    for (bool is_first = true; least < enough && may_compile(); is_first = false) {
      // Two at a time settle less for each compile, but sooner.
      constexpr std::size_t fewest_for_two = 8;
      const std::size_t span = enough - least;
      std::vector<std::size_t> counts{least + span / 3, least + 2 * span / 3};
      if (span < fewest_for_two) counts = {least + (span - 1) / 2};
      if (is_first && !kept.empty()) counts = {0};
      if (is_first && kept.empty() && 3 * likeliest <= span) counts = {likeliest};

      std::vector<Selection> subsets;
      std::ranges::transform(counts, std::back_inserter(subsets), subset_of);
      probe(subsets, within);
      for (std::size_t at = 0; at < counts.size() && tried_.is_known(subsets[at]); ++at) {
        if (subsets[at] == within || tried_.value(subsets[at]) >= target) {
          best = subsets[at];
          enough = counts[at];
          break;
        }
        least = counts[at] + 1;
        fewer_compile = tried_.value(subsets[at]).has_value();
      }
    }
    if (least != enough || enough == 0) return enough;
    const Selection& last = units[enough - 1];
    const bool comes_alone = std::ranges::includes(last, less(subset_of(enough), subset_of(enough - 1)));
    if (!fewer_compile) seen_.needed = united(seen_.needed, last);
    if (fewer_compile && comes_alone) seen_.counting = united(seen_.counting, last);
    return enough;
  }

  /// Each round finds one unit that has to stay, and clears all that are less likely.
  void reduce(Selection& best, std::int64_t target, bool by_line) {
    Selection kept;
    std::vector<Selection> units = ranking_.units_of(by_line ? needs_.tops_of(best) : best, by_line);
    while (!units.empty() && may_compile()) {
      units.resize(revert_most(best, kept, units, target));
      if (units.empty()) return;
      kept = needs_.with_needs(united(kept, units.back()), best);
      std::erase_if(units, [&](const Selection& unit) { return std::ranges::includes(kept, unit); });
    }
  }

  Selection smallest_within(Selection best, std::int64_t target, std::size_t most_compiles = no_limit) {
    stop_at_ = tried_.compiles() + most_compiles;
    reduce(best, target, false);
    stop_at_ = std::min(stop_at_, tried_.compiles() + compiles_for_lines);
    reduce(best, target, true);
    return best;
  }

  /// Of the subsets that were compiled.
  Selection smallest_reaching(std::int64_t target) const {
    Selection smallest = patch_.everything();
    for (const auto& [selection, outcome] : tried_.known()) {
      if (outcome.value >= target && selection.size() < smallest.size()) smallest = selection;
    }
    return smallest;
  }

  /// What is only needed is set apart where it leaves the metric as it was, by itself or with all else of `whole`.
  RaisingEdits raising_edits_of(const Selection& all, const Selection& whole = {}) {
    RaisingEdits raising{.all = all, .cause = {}};
    for (Selection rest = all;;) {
      const Selection suspects = ranking_.suspects_in(rest);
      const Selection needed = needs_.without(rest, suspects);
      raising.cause =
          whole_cause(patch_, question_, united(raising.cause, ranking_.weightiest_of(suspects, seen_)), raising.all);
      if (std::ranges::all_of(needed, [&](std::size_t edit) { return only_adds_parameters(patch_.edits()[edit]); }))
        return raising;
      // The revert is compiled anyway, and may clear them too.
      if (const Selection without = needs_.without(whole, raising.cause);
          rest == all && std::ranges::includes(without, needed)) {
        tried_.learn({without});
        if (const MetricValue value = tried_.value(without); value && *value <= before_ && !tried_.is_known(needed))
          return raising;
      }
      tried_.learn({needed});
      if (tried_.is_known(needed) && !(tried_.value(needed) > before_)) return raising;
      if (tried_.value(needed) >= tried_.value(raising.all)) raising = {.all = needed, .cause = {}};
      rest = needed;
    }
  }

  /// `whole` less the cause, and less what cannot compile without it.
  Selection reverted(const Selection& whole, const Selection& cause) {
    Selection rest = needs_.without(whole, cause);
    tried_.learn({rest});
    if (tried_.value(rest)) return rest;
    const Selection narrower = tried_.without_what_errors_blame(rest);
    tried_.learn({narrower});
    return tried_.value(narrower) ? narrower : rest;
  }

  std::size_t count_hunks(const Selection& selection) const { return hunks_of(patch_, tried_, selection).size(); }

  std::size_t hunks_in(const std::vector<RaisingEdits>& causes) const {
    std::size_t count = 0;
    for (const RaisingEdits& raising : causes) count += count_hunks(raising.cause);
    return count;
  }

  const Patch& patch_;
  Needs needs_;
  Ranking ranking_;
  TriedSubsets tried_;
  const HunkQuestion& question_;
  std::int64_t before_;
  std::int64_t after_;
  std::size_t stop_at_ = no_limit;
  SeenEdits seen_;
};

}  // namespace

HunkResult find_hunks(const Patch& patch, const HunkQuestion& question, const HunkOracle& oracle) {
  if (patch.edits().empty() || question.after <= question.before) return {};
  return HunkSearch(patch, question, oracle).run();
}

}  // namespace regblame::analysis
