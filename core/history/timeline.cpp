#include "core/history/timeline.hpp"

#include <algorithm>

namespace regblame::core {
namespace {

constexpr std::size_t still_open = std::string::npos;

/// The measurements through which two neighbouring spans are best compared: (of the newer, of the older).
std::pair<const Measurement*, const Measurement*> crossing(const UnitState& newer, const Measurement* entry,
                                                           const UnitState& older, const Measurement* favourite) {
  const auto comparable = [](const Measurement* one, const Measurement* other) {
    return same_settings(*one, *other) && generated_differences(*one, *other).empty();
  };
  if (comparable(entry, favourite)) return {entry, favourite};
  Measurements exits{entry};
  exits.insert(exits.end(), newer.candidates.begin(), newer.candidates.end());
  for (const bool strict : {true, false}) {
    for (const Measurement* exit : exits) {
      for (const Measurement* arrival : older.candidates) {
        if (strict ? comparable(exit, arrival) : same_settings(*exit, *arrival)) return {exit, arrival};
      }
    }
  }
  return {entry, favourite};
}

}  // namespace

Timeline::Timeline(const BuildIndex& index, TreeState tree, std::vector<State> states)
    : index_(&index),
      first_tree_(std::move(tree)),
      states_(std::move(states)),
      tracks_of_(index.sources().size()),
      waiting_(index.sources().size(), true) {
  for (std::size_t number = 0; number < tracks_of_.size(); ++number) {
    const SourceIndex& source = index.sources()[number];
    for (const Measurement* m : source.all) {
      const std::string variant = source.siblings.empty() ? "" : m->output;
      if (tracks_of_[number].emplace(variant, tracks_.size()).second) tracks_.push_back({source.path, variant});
      if (source.siblings.empty()) break;
    }
    source_of_.resize(tracks_.size(), number);
  }
  spans_.resize(tracks_.size());
  points_.resize(tracks_.size());
}

void Timeline::expect_only(const std::vector<std::size_t>& tracks) const {
  std::vector<bool> sources(waiting_.size());
  for (const std::size_t track : tracks) sources[source_of_[track]] = waiting_[source_of_[track]];
  walk(sources);
}

void Timeline::walk(const std::vector<bool>& sources) const {
  TreeState tree = first_tree_;
  for (std::size_t place = 0; place < states_.size(); ++place) {
    if (place > 0) {
      if (states_[place - 1].commit.empty()) tree.set_staleness({});
      for (const PathChange& change : *states_[place - 1].changes)
        tree.change(change.path, change.after, change.before);
      tree.set_commit(states_[place].commit);
    }
    for (const std::size_t source : tree.take_changed_sources()) {
      if (!sources[source]) continue;
      const std::vector<UnitState> units = tree.units_of(source);
      for (const auto& [variant, track] : tracks_of_[source]) {
        auto unit = std::ranges::find(units, variant, &UnitState::variant);
        if (unit == units.end()) unit = std::ranges::find(units, "", &UnitState::variant);
        note(track, place, unit == units.end() ? nullptr : &*unit);
      }
    }
  }
  for (std::vector<Span>& spans : spans_) {
    if (!spans.empty() && spans.back().oldest == still_open) spans.back().oldest = states_.size() - 1;
  }
  for (std::size_t source = 0; source < sources.size(); ++source)
    waiting_[source] = waiting_[source] && !sources[source];
}

void Timeline::note(std::size_t track, std::size_t place, const UnitState* unit) const {
  std::vector<Span>& spans = spans_[track];
  const bool gap = unit != nullptr && unit->standing != Standing::measured;
  if (!spans.empty() && spans.back().oldest == still_open) {
    const std::optional<UnitState>& current = spans.back().unit;
    if (unit == nullptr ? !current : !gap && current && current->candidates == unit->candidates) return;
    spans.back().oldest = place - 1;
  }
  if (!gap) spans.push_back({place, still_open, unit != nullptr ? std::optional(*unit) : std::nullopt});
}

std::optional<std::size_t> Timeline::place_of(const std::string& commit) const {
  if (places_.empty()) {
    for (std::size_t place = 0; place < states_.size(); ++place) places_.emplace(states_[place].commit, place);
  }
  const auto found = places_.find(commit);
  return found == places_.end() || commit.empty() ? std::nullopt : std::optional(found->second);
}

Distance Timeline::distance_from(std::size_t place) const {
  if (states_[place].commit.empty()) return {};
  return [this, place](const std::string& commit) -> std::optional<std::size_t> {
    const auto found = place_of(commit);
    return found && *found >= place ? std::optional(*found - place) : std::nullopt;
  };
}

const std::vector<Point>& Timeline::points(std::size_t track) const {
  if (waiting_[source_of_[track]]) walk(std::vector(waiting_));
  std::optional<std::vector<Point>>& points = points_[track];
  return points ? *points : points.emplace(make_points(track));
}

std::vector<Point> Timeline::make_points(std::size_t track) const {
  // Once a unit's link has been seen, its figures from before a link would be false steps.
  const auto is_linked = [](const Span& span) {
    return span.unit && std::ranges::any_of(span.unit->candidates,
                                            [](const Measurement* m) { return !m->link_flags.items().empty(); });
  };
  const bool ever_linked = std::ranges::any_of(spans_[track], is_linked);
  std::vector<const Span*> spans;
  for (const Span& span : spans_[track]) {
    if (!ever_linked || !span.unit || is_linked(span) || span.unit->candidates[0]->stage == Stage::final)
      spans.push_back(&span);
  }

  std::vector<Point> points;
  const Measurement* entry = nullptr;
  for (std::size_t at = 0; at < spans.size(); ++at) {
    const Span& span = *spans[at];
    if (!span.unit) {
      points.push_back({nullptr, span.newest, span.oldest});
      entry = nullptr;
      continue;
    }
    if (entry == nullptr) entry = preferred(*span.unit, distance_from(span.newest));
    points.push_back({entry, span.newest, span.oldest});

    const Span* const older = at + 1 < spans.size() ? spans[at + 1] : nullptr;
    const Measurement* exit = entry;
    const Measurement* arrival = nullptr;
    if (older != nullptr && older->unit) {
      std::tie(exit, arrival) =
          crossing(*span.unit, entry, *older->unit, preferred(*older->unit, distance_from(older->newest)));
    } else {
      for (const Measurement* m : span.unit->candidates)
        exit = m->time < exit->time && m->stage == entry->stage ? m : exit;
    }
    // The same files, measured earlier under other settings or with other generated files.
    Measurements earlier;
    std::ranges::copy_if(span.unit->candidates, std::back_inserter(earlier), [&](const Measurement* m) {
      return m->time < entry->time && m->time > exit->time && m->stage == entry->stage;
    });
    std::ranges::sort(earlier, std::greater(), &Measurement::time);
    for (const Measurement* m : earlier) {
      const Measurement& last = *points.back().measurement;
      if (m->kernel_set != last.kernel_set || !same_settings(*m, last)) points.push_back({m, span.newest, span.oldest});
    }
    if (exit != entry) {
      points.back().bridges = exit->time > entry->time;
      points.push_back({exit, span.newest, span.oldest});
    }
    entry = arrival;
  }
  return points;
}

Strings Timeline::changed_between(std::size_t older, std::size_t newer) const {
  std::map<std::string_view, std::pair<std::string_view, std::string_view>> ends;
  for (std::size_t place = newer; place < older; ++place) {
    for (const PathChange& change : *states_[place].changes) {
      ends.try_emplace(change.path, "", change.after).first->second.first = change.before;
    }
  }
  Strings paths;
  for (const auto& [path, ids] : ends) {
    if (ids.first != ids.second) paths.emplace_back(path);
  }
  return paths;
}

bool Timeline::touches_build_files(const State& state) const {
  return state.changes && std::ranges::any_of(*state.changes, [&](const PathChange& change) {
           return is_build_file(change.path) || is_extra_build_file(change.path, index_->build_file_globs());
         });
}

std::size_t Timeline::first_seen(const Point& point, const Point* older) const {
  if (older == nullptr || older->newest != point.newest) return point.oldest;
  return std::clamp(place_of(point.measurement->head).value_or(point.newest), point.newest, point.oldest);
}

std::vector<std::size_t> Timeline::suspects(const Point& before, const Point& after, const Cause& cause) const {
  const Measurement& older = *before.measurement;
  const Measurement& newer = *after.measurement;
  std::size_t first = std::min(after.oldest, before.newest);
  std::size_t end = before.newest;
  const bool anything = !cause.kind || cause.kind == CauseKind::generated || !cause.generated.empty();
  if (anything) {
    // Nothing says which commit a generated file came from, so it is any between the two builds.
    const std::size_t built_at = place_of(newer.head).value_or(after.newest);
    first = std::min(first, built_at);
    end = std::max(end, std::min(place_of(older.head).value_or(before.oldest), before.oldest));
    if (first >= end && first > 0 && !states_[first - 1].commit.empty()) --first;  // built first, committed later
  }
  std::vector<std::size_t> places;
  for (std::size_t place = first; place < end; ++place) {
    const State& state = states_[place];
    const auto touches_input = [&](const PathChange& change) {
      return is_input_of(older, change.path) || is_input_of(newer, change.path);
    };
    if ((anything && !state.commit.empty()) || (cause.has_flags() && touches_build_files(state)) ||
        (!cause.files.empty() && std::ranges::any_of(*state.changes, touches_input))) {
      places.push_back(place);
    }
  }
  return places;
}

Attribution Timeline::attribute(const Point& before, const Point& after, const std::string& arch) const {
  Attribution result;
  const std::size_t first_bad = std::min(after.oldest, before.newest);
  result.good = states_[before.newest].commit;
  result.bad = states_[first_bad].commit;
  const Cause& cause = result.cause =
      cause_between(*before.measurement, *after.measurement, changed_between(before.newest, first_bad), arch);
  const std::vector<std::size_t> places = suspects(before, after, cause);
  for (const std::size_t place : places) {
    if (states_[place].commit.empty()) {
      result.uncommitted = true;
    } else {
      result.candidates.push_back({states_[place].commit, "", "", ""});
    }
  }
  if (places.size() != 1 || result.uncommitted) return result;
  // Flags may be a local setting, or a replay's; the toolchain and generated files are never a commit's.
  const bool replayed = before.measurement->origin == Origin::replayed || after.measurement->origin == Origin::replayed;
  const bool flags_explained = !cause.has_flags() || (!replayed && touches_build_files(states_[places[0]]));
  if (flags_explained && cause.toolchain_after.empty() && cause.generated.empty() &&
      cause.kind != CauseKind::generated) {
    result.commit = result.candidates[0];
  }
  return result;
}

}  // namespace regblame::core
