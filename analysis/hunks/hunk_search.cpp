#include "analysis/hunks/hunk_search.hpp"

#include <algorithm>
#include <numeric>

#include <utility>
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

Selection united(Selection one, const Selection& other) {
  one.insert(other.begin(), other.end());
  return one;
}

Selection less(Selection one, const Selection& other) {
  std::erase_if(one, [&](std::size_t edit) { return other.contains(edit); });
  return one;
}

/// Edits that raise the metric when they are applied to the parent.
struct RaisingEdits {
  Selection all;
  Selection cause;  ///< the rest is there for it to compile
};

class HunkSearch {
 public:
  HunkSearch(const Patch& patch, const HunkQuestion& question, const HunkOracle& oracle)
      : patch_(patch),
        needs_(patch),
        nearness_(nearness_of(patch, question.kernel_words, question.lines)),
        tried_(patch, needs_, question, oracle),
        before_(question.before),
        after_(question.after) {}

  HunkResult run() {
    Selection whole = patch_.code();
    Selection first = smallest_within(whole, after_);
    if (first == whole) tried_.learn({whole});
    if (tried_.value(first) < after_ && !tried_.is_out_of_compiles()) {  // what looked like layout was not
      whole = patch_.everything();
      first = smallest_within(whole, after_);
    }
    if (tried_.is_out_of_compiles()) return undetermined(first);

    std::vector<RaisingEdits> causes{raising_edits_of(first, whole)};
    Selection whole_rise;
    if (hunks_of(causes.front().cause).size() > enough_hunks) {
      // A rewrite. Nobody reads all of it, but a few of its lines may make most of the rise.
      const std::int64_t half_way = after_ - (after_ - before_) / 2;
      const RaisingEdits part =
          raising_edits_of(smallest_within(smallest_reaching(half_way), half_way, compiles_for_more));
      if (hunks_of(part.cause).size() <= enough_hunks) whole_rise = std::exchange(causes.front(), part).cause;
    }
    Selection guilty = causes.front().cause;
    Selection rest = reverted(whole, guilty);
    while (whole_rise.empty() && tried_.value(rest) > before_ && hunks_in(causes) < enough_hunks &&
           !tried_.is_out_of_compiles()) {
      const Selection next = smallest_within(rest, before_ + 1, compiles_for_more);
      if (tried_.is_out_of_compiles() || hunks_of(weightiest_of(suspects_in(next))).size() > enough_hunks) break;
      const RaisingEdits further = raising_edits_of(next, rest);
      if (hunks_in(causes) + hunks_of(further.cause).size() > enough_hunks) break;
      causes.push_back(further);
      guilty = united(guilty, causes.back().cause);
      rest = reverted(rest, causes.back().cause);
    }
    if (!tried_.is_known(rest)) return undetermined(first);
    HunkResult result = result_of(causes, less(less(whole, rest), guilty), tried_.value(rest));
    if (!whole_rise.empty() && tried_.value(causes.front().all) < after_) {
      result.verdict = HunkVerdict::several;
      result.suspects = hunks_of(whole_rise);
    }
    return result;
  }

 private:
  Nearness nearness(const Selection& unit) const {
    Nearness nearest = Nearness::unrelated;
    if (drops_a_declaration(patch_.edits()[*unit.begin()])) return nearest;
    for (const std::size_t edit : unit) nearest = std::min(nearest, nearness_[edit]);
    return nearest;
  }

  /// The edits of each hunk, within one definition; or each edit by itself. The likeliest come first.
  std::vector<Selection> units_of(const Selection& selection, bool by_line) const {
    std::vector<Selection> units;
    Selection dropped;
    const Edit* last = nullptr;
    for (const std::size_t number : selection) {
      const Edit& edit = patch_.edits()[number];
      if (drops_a_declaration(edit)) {
        dropped.insert(number);
        continue;
      }
      const bool goes_on = last != nullptr && last->hunk == edit.hunk && last->scope == edit.scope &&
                           last->in_signature == edit.in_signature;
      if (by_line || !goes_on) units.emplace_back();
      units.back().insert(number);
      last = &edit;
    }
    std::ranges::stable_sort(units, {}, [&](const Selection& unit) { return nearness(unit); });
    for (const std::size_t number : dropped) units.push_back({number});
    return units;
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
    const auto likeliest = static_cast<std::size_t>(
        std::ranges::count_if(units, [&](const Selection& unit) { return nearness(unit) == nearness(units.front()); }));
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
    if (!fewer_compile) seen_needed_ = united(seen_needed_, last);
    if (fewer_compile && comes_alone) seen_to_count_ = united(seen_to_count_, last);
    return enough;
  }

  /// Each round finds one unit that has to stay, and clears all that are less likely.
  void reduce(Selection& best, std::int64_t target, bool by_line) {
    Selection kept;
    std::vector<Selection> units = units_of(by_line ? less(best, only_needed_in(best)) : best, by_line);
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

  /// The declarations that other edits need, and that need none of those in turn.
  Selection only_needed_in(const Selection& selection) const { return less(selection, needs_.tops_of(selection)); }

  /// Those that are there for their own sake. A declaration is, if its users only follow its change of name.
  Selection suspects_in(const Selection& selection) const {
    Selection own = selection;
    std::erase_if(own, [&](std::size_t edit) { return only_follows_a_renaming(patch_, patch_.edits()[edit]); });
    Selection suspects = needs_.tops_of(own.empty() ? selection : own);
    for (const std::size_t edit : selection) {
      if (adds_work(patch_.edits()[edit], nearness_[edit])) suspects.insert(edit);
    }
    return suspects;
  }

  /// Of edits that compile only together, those that are likeliest to change the code.
  Selection weightiest_of(const Selection& tied) const {
    std::map<std::size_t, Weight> weight;
    for (const std::size_t edit : tied) weight[edit] = weight_of(patch_, edit, nearness_[edit]);
    Selection found;
    for (const std::size_t edit : tied) {
      Selection group = needs_.tops_of(needs_.with_needs({edit}, tied));
      if (weight[edit] == Weight::none && (seen_needed_.contains(edit) || !seen_to_count_.contains(edit))) {
        group = tied;
      } else if (seen_needed_.contains(edit)) {
        // It might be the cause, so it gives way only to those that are there for more than compiling.
        group = united(group, less(tied, seen_needed_));
      }
      if (std::ranges::all_of(group, [&](std::size_t other) { return weight[other] <= weight[edit]; }))
        found.insert(edit);
    }
    return found;
  }

  /// What is only needed is set apart where it leaves the metric as it was, by itself or with all else of `whole`.
  RaisingEdits raising_edits_of(const Selection& all, const Selection& whole = {}) {
    RaisingEdits raising{.all = all, .cause = {}};
    for (Selection rest = all;;) {
      const Selection suspects = suspects_in(rest);
      const Selection needed = needs_.without(rest, suspects);
      raising.cause = united(raising.cause, weightiest_of(suspects));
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

  /// Neighbours are one hunk unless each was seen to compile without the other.
  std::vector<Hunk> hunks_of(const Selection& selection) const {
    return patch_.hunks(
        selection, [&](std::size_t one, std::size_t next) { return !tried_.value({one}) || !tried_.value({next}); });
  }

  std::size_t hunks_in(const std::vector<RaisingEdits>& causes) const {
    std::size_t count = 0;
    for (const RaisingEdits& raising : causes) count += hunks_of(raising.cause).size();
    return count;
  }

  HunkResult result_of(const std::vector<RaisingEdits>& causes, const Selection& reverted_too,
                       MetricValue remaining) const {
    HunkResult result;
    Selection needed;
    Selection guilty;
    for (const RaisingEdits& raising : causes) {
      Proof proof{.more_hunks = hunks_of(less(raising.all, raising.cause)).size(), .value = tried_.value(raising.all)};
      for (Hunk& hunk : hunks_of(raising.cause)) {
        proof.hunks.push_back(result.hunks.size());
        result.hunks.push_back(std::move(hunk));
      }
      result.proofs.push_back(std::move(proof));
      needed = united(needed, raising.all);
      guilty = united(guilty, raising.cause);
    }
    result.needed = hunks_of(less(needed, guilty));
    result.proofs.push_back({.reverted = true,
                             .hunks = all_of(result.hunks),
                             .more_hunks = hunks_of(reverted_too).size(),
                             .value = remaining});

    result.verdict = result.hunks.size() > 1 ? HunkVerdict::joint : HunkVerdict::single;
    const bool each_raises = causes.size() == 1 && result.hunks.size() > 1 && add_parts(result, causes.front().all) > 1;
    if (causes.size() > 1 || each_raises || remaining > before_) result.verdict = HunkVerdict::several;
    return result;
  }

  static std::vector<std::size_t> all_of(const std::vector<Hunk>& hunks) {
    std::vector<std::size_t> places(hunks.size());
    std::iota(places.begin(), places.end(), 0);
    return places;
  }

  /// Adds what is known of each hunk alone. Returns how many raise the metric by themselves.
  std::size_t add_parts(HunkResult& result, const Selection& all) const {
    std::size_t raising = 0;
    for (const auto& [selection, outcome] : tried_.known()) {
      if (!outcome.value || selection == all || !std::ranges::includes(all, selection)) continue;
      const std::vector<Hunk> part = hunks_of(selection);
      const auto same = part.size() == 1 ? std::ranges::find(result.hunks, part.front()) : result.hunks.end();
      if (same == result.hunks.end()) continue;
      result.proofs.push_back(
          {.hunks = {static_cast<std::size_t>(same - result.hunks.begin())}, .value = outcome.value});
      if (outcome.value > before_) ++raising;
    }
    return raising;
  }

  HunkResult undetermined(const Selection& best) const {
    HunkResult result{.suspects = hunks_of(best), .cleared = hunks_of(less(patch_.code(), best))};
    if (!tried_.value(best) || (result.cleared.empty() && units_of(best, false).size() > 1)) return result;
    result.hunks = result.suspects;
    result.proofs.push_back({.hunks = all_of(result.hunks), .value = tried_.value(best)});
    return result;
  }

  const Patch& patch_;
  Needs needs_;
  std::vector<Nearness> nearness_;
  TriedSubsets tried_;
  std::int64_t before_;
  std::int64_t after_;
  std::size_t stop_at_ = no_limit;
  Selection seen_needed_;    ///< edits that had to stay because the rest did not compile without them
  Selection seen_to_count_;  ///< and those without which it compiled, to a lower metric
};

}  // namespace

HunkResult find_hunks(const Patch& patch, const HunkQuestion& question, const HunkOracle& oracle) {
  if (patch.edits().empty() || question.after <= question.before) return {};
  return HunkSearch(patch, question, oracle).run();
}

}  // namespace regblame::analysis
