#include "core/bisect/hunk_search.hpp"

#include <algorithm>

#include "core/bisect/needs.hpp"

namespace regblame::core {
namespace {

/// Splitting hunks into lines only sharpens an answer, so it gets no more than this.
constexpr std::size_t compiles_for_lines = 6;
constexpr std::size_t most_causes = 4;

class HunkSearch {
 public:
  HunkSearch(const Patch& patch, const Strings& kernel_words, std::int64_t before, std::int64_t after,
             const HunkOracle& oracle)
      : patch_(patch),
        needs_(patch),
        search_areas_(search_areas_for(patch, kernel_words)),
        oracle_(oracle),
        before_(before),
        after_(after),
        values_{{{}, before}, {patch.everything(), after}} {}

  HunkResult run() {
    Selection rest = patch_.everything();
    Selection guilty;
    std::vector<Selection> causes;
    Figure remaining = after_;
    while (remaining > before_ && causes.size() < most_causes) {
      const Selection cause = smallest_within(rest, *remaining);
      if (starved_) return undetermined(causes.empty() ? cause : guilty);
      causes.push_back(cause);
      guilty.insert(cause.begin(), cause.end());
      // What depends on the cause is reverted with it only if there is no other way.
      const Selection safe = needs_.without(rest, cause);
      std::erase_if(rest, [&](std::size_t piece) { return cause.contains(piece); });
      if (!value(rest)) rest = safe;
      remaining = value(rest);
      if (starved_) return undetermined(guilty);
    }
    HunkResult result;
    std::vector<std::size_t> all;
    for (const Selection& cause : causes) {
      Proof& proof = result.proofs.emplace_back(Proof{false, {}, 0, values_.at(cause)});
      for (Hunk& hunk : hunks_of(cause)) {
        all.push_back(proof.hunks.emplace_back(result.hunks.size()));
        result.hunks.push_back(std::move(hunk));
      }
    }
    result.proofs.push_back(
        {true, all, code_pieces(patch_.everything()) - code_pieces(rest) - code_pieces(guilty), remaining});
    result.verdict = causes.size() > 1 ? HunkVerdict::several : HunkVerdict::single;
    if (causes.size() == 1 && result.hunks.size() > 1)
      result.verdict = add_parts(result, causes[0]) > 1 ? HunkVerdict::several : HunkVerdict::joint;
    return result;
  }

 private:
  Figure value(const Selection& selection) {
    if (const auto known = values_.find(selection); known != values_.end()) return known->second;
    if (oracle_.compiles_left() == 0) {
      starved_ = true;
      return std::nullopt;
    }
    return values_[selection] = oracle_.value(selection);
  }

  std::size_t code_pieces(const Selection& selection) const {
    return static_cast<std::size_t>(
        std::ranges::count_if(selection, [&](std::size_t piece) { return search_areas_.back().contains(piece); }));
  }

  /// Takes `candidate` as the new `current` if it is smaller and still reaches the target.
  bool shrinks(Selection& current, const Selection& candidate, std::int64_t target) {
    if (candidate.empty() || candidate.size() >= current.size()) return false;
    if (!values_.contains(candidate) && allowance_ && (*allowance_ == 0 || oracle_.compiles_left() <= 1)) return false;
    if (!values_.contains(candidate) && allowance_) --*allowance_;
    if (value(candidate) < target) return false;
    current = candidate;
    return true;
  }

  /// The pieces of each hunk, within one definition; or each piece by itself.
  std::vector<Selection> units_of(const Selection& selection, bool by_line) const {
    std::vector<Selection> units;
    const Piece* last = nullptr;
    for (const std::size_t number : selection) {
      const Piece& piece = patch_.pieces()[number];
      if (by_line || last == nullptr || last->hunk != piece.hunk || last->scope != piece.scope) units.emplace_back();
      units.back().insert(number);
      last = &piece;
    }
    std::ranges::stable_sort(units, {}, [&](const Selection& unit) {
      return std::ranges::find_if(search_areas_, [&](const Selection& area) { return area.contains(*unit.begin()); }) -
             search_areas_.begin();
    });
    return units;
  }

  /// Delta debugging: halves first, then ever smaller chunks, each alone and each left out.
  void reduce(Selection& current, std::int64_t target, bool by_line) {
    for (std::size_t chunks = 2; !starved_;) {
      const std::vector<Selection> units = units_of(current, by_line);
      if (units.size() < 2) return;
      chunks = std::min(chunks, units.size());
      std::vector<Selection> parts(chunks);
      for (std::size_t at = 0; at < units.size(); ++at)
        parts[at * chunks / units.size()].insert(units[at].begin(), units[at].end());
      if (std::ranges::any_of(parts, [&](const Selection& part) {
            return shrinks(current, needs_.with_needs(part, current), target);
          })) {
        chunks = 2;
      } else if (std::ranges::any_of(parts, [&](const Selection& part) {
                   return shrinks(current, needs_.without(current, part), target);
                 })) {
        chunks = std::max<std::size_t>(chunks - 1, 2);
      } else if (chunks == units.size()) {
        return;
      } else {
        chunks *= 2;
      }
    }
  }

  Selection smallest_within(const Selection& whole, std::int64_t target) {
    Selection current = whole;
    for (const Selection& area : search_areas_) {
      Selection inside;
      std::ranges::set_intersection(area, whole, std::inserter(inside, inside.end()));
      if (shrinks(current, needs_.with_needs(inside, whole), target)) break;
    }
    reduce(current, target, false);
    allowance_ = compiles_for_lines;
    reduce(current, target, true);
    allowance_.reset();
    return current;
  }

  /// Neighbours are one hunk unless each was seen to compile without the other.
  std::vector<Hunk> hunks_of(const Selection& cause) const {
    const auto stands_alone = [&](std::size_t piece) { return values_.contains({piece}) && values_.at({piece}); };
    return patch_.hunks(cause,
                        [&](std::size_t one, std::size_t next) { return !stands_alone(one) || !stands_alone(next); });
  }

  /// Adds what is known of each hunk alone. Returns how many raise the figure by themselves.
  std::size_t add_parts(HunkResult& result, const Selection& cause) const {
    std::size_t raising = 0;
    for (const auto& [selection, figure] : values_) {
      if (!figure || selection == cause || !std::ranges::includes(cause, selection)) continue;
      const std::vector<Hunk> part = hunks_of(selection);
      const auto same = std::ranges::find_if(result.hunks, [&](const Hunk& hunk) {
        return part.size() == 1 &&
               std::tie(hunk.file, hunk.line, hunk.patch) == std::tie(part[0].file, part[0].line, part[0].patch);
      });
      if (same == result.hunks.end()) continue;
      result.proofs.push_back({false, {static_cast<std::size_t>(same - result.hunks.begin())}, 0, figure});
      raising += figure > before_ ? 1U : 0U;
    }
    return raising;
  }

  HunkResult undetermined(const Selection& best) const {
    HunkResult result;
    if (!values_.contains(best) || (best == patch_.everything() && units_of(best, false).size() > 1)) return result;
    result.hunks = hunks_of(best);
    Proof& proof = result.proofs.emplace_back(Proof{false, {}, 0, values_.at(best)});
    while (proof.hunks.size() < result.hunks.size()) proof.hunks.push_back(proof.hunks.size());
    return result;
  }

  const Patch& patch_;
  Needs needs_;
  std::vector<Selection> search_areas_;
  const HunkOracle& oracle_;
  std::int64_t before_;
  std::int64_t after_;
  std::map<Selection, Figure> values_;
  std::optional<std::size_t> allowance_;
  bool starved_ = false;
};

}  // namespace

std::string_view name_of(HunkVerdict verdict) {
  constexpr std::string_view names[] = {"single", "joint", "several", "undetermined"};
  return names[static_cast<std::size_t>(verdict)];
}

HunkResult find_hunks(const Patch& patch, const Strings& kernel_words, std::int64_t before, std::int64_t after,
                      const HunkOracle& oracle) {
  if (patch.pieces().empty() || after <= before) return {};
  return HunkSearch(patch, kernel_words, before, after, oracle).run();
}

}  // namespace regblame::core
