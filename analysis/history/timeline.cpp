#include "analysis/history/timeline.hpp"

#include <algorithm>

namespace regblame::analysis {
namespace {

constexpr std::size_t still_open = std::string::npos;

/// The measurements through which two neighbouring spans are best compared: (of the newer, of the older).
std::pair<const Measurement*, const Measurement*> crossing(const UnitState& newer, const Measurement* entry,
                                                           const UnitState& older, const Measurement* favourite) {
  const auto comparable = [](const Measurement* one, const Measurement* other) {
    return same_flags_and_toolchain(*one, *other) && generated_differences(*one, *other).empty();
  };
  if (comparable(entry, favourite)) return {entry, favourite};
  Measurements exits{entry};
  exits.insert(exits.end(), newer.candidates.begin(), newer.candidates.end());
  for (const bool strict : {true, false}) {
    for (const Measurement* exit : exits) {
      for (const Measurement* arrival : older.candidates) {
        if (strict ? comparable(exit, arrival) : same_flags_and_toolchain(*exit, *arrival)) return {exit, arrival};
      }
    }
  }
  return {entry, favourite};
}

/// Whether the newer of two measurements of the same files took the other's place with no script changed.
bool is_same_build_state(const Measurement& one, const Measurement& other) {
  return one.stage == other.stage &&
         (!one.build_config || !other.build_config || one.build_config == other.build_config);
}

void note_runs(std::vector<Point>& points) {
  for (std::size_t at = 0; at < points.size(); ++at) {
    const bool continues = at > 0 && points[at - 1].measurement == points[at].measurement;
    points[at].run_newest = continues ? points[at - 1].run_newest : points[at].newest;
  }
  for (std::size_t at = points.size(); at-- > 0;) {
    const bool continues = at + 1 < points.size() && points[at + 1].measurement == points[at].measurement;
    points[at].run_oldest = continues ? points[at + 1].run_oldest : points[at].oldest;
  }
}

}  // namespace

Timeline::Timeline(const BuildIndex& index, TreeState tree, std::vector<Revision> revisions,
                   ScriptChanges script_change)
    : index_(&index),
      first_tree_(std::move(tree)),
      revisions_(std::move(revisions)),
      script_change_(std::move(script_change)),
      tracks_of_(index.sources().size()),
      waiting_(index.sources().size(), true) {
  for (std::size_t number = 0; number < tracks_of_.size(); ++number) {
    const SourceIndex& source = index.sources()[number];
    for (const Measurement* m : source.all) {
      tracks_of_[number].try_emplace(source.siblings.empty() ? "" : m->output);
      if (source.siblings.empty()) break;
    }
    for (auto& [variant, track] : tracks_of_[number]) {
      track = tracks_.size();
      tracks_.push_back({source.path, variant});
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
  build_configs_.resize(revisions_.size());
  for (std::size_t place = 0; place < revisions_.size(); ++place) {
    if (place > 0) {
      if (revisions_[place - 1].commit.empty()) tree.set_working_tree(std::nullopt);
      for (const PathChange& change : *revisions_[place - 1].changes)
        tree.change(change.path, change.after, change.before);
      tree.set_commit(revisions_[place].commit);
    }
    build_configs_[place] = tree.build_config();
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
    if (!spans.empty() && spans.back().oldest == still_open) spans.back().oldest = revisions_.size() - 1;
  }
  for (std::size_t source = 0; source < sources.size(); ++source)
    waiting_[source] = waiting_[source] && !sources[source];
}

void Timeline::note(std::size_t track, std::size_t place, const UnitState* unit) const {
  std::vector<Span>& spans = spans_[track];
  // A link that failed has its say until a newer revision is measured.
  std::optional<UnitState> failed;
  if (unit != nullptr && unit->failed_link != nullptr) {
    const Measurements alone{unit->failed_link};
    const bool is_latest =
        std::ranges::all_of(spans, [&](const Span& span) { return span.unit && span.unit->candidates == alone; });
    if (is_latest) unit = &failed.emplace(UnitState{unit->source, unit->variant, Evidence::measured, alone});
  }
  const bool gap = unit != nullptr && (unit->evidence != Evidence::measured || unit->other_flags);
  if (!spans.empty() && spans.back().oldest == still_open) {
    const std::optional<UnitState>& current = spans.back().unit;
    if (unit == nullptr ? !current : !gap && current && current->candidates == unit->candidates) return;
    spans.back().oldest = place - 1;
  }
  if (!gap) spans.push_back({place, still_open, unit != nullptr ? std::optional(*unit) : std::nullopt});
}

std::optional<std::size_t> Timeline::index_of(const std::string& commit) const {
  if (indexes_.empty()) {
    for (std::size_t place = 0; place < revisions_.size(); ++place) indexes_.emplace(revisions_[place].commit, place);
  }
  const auto found = indexes_.find(commit);
  return found == indexes_.end() || commit.empty() ? std::nullopt : std::optional(found->second);
}

Distance Timeline::distance_from(std::size_t place) const {
  if (revisions_[place].commit.empty()) return {};
  return [this, place](const std::string& commit) -> std::optional<std::size_t> {
    const auto found = index_of(commit);
    return found && *found >= place ? std::optional(*found - place) : std::nullopt;
  };
}

const std::vector<Point>& Timeline::points(std::size_t track) const {
  if (waiting_[source_of_[track]]) walk(std::vector(waiting_));
  std::optional<std::vector<Point>>& points = points_[track];
  return points ? *points : points.emplace(make_points(track));
}

std::vector<Point> Timeline::make_points(std::size_t track) const {
  // Once a unit's link has been seen, its metrics from before a link would be false changes.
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
      const auto [of_newer, of_older] =
          crossing(*span.unit, entry, *older->unit, preferred(*older->unit, distance_from(older->newest)));
      exit = of_newer;
      arrival = of_older;
    } else {
      for (const Measurement* m : span.unit->candidates) {
        if (m->time < exit->time && is_same_build_state(*m, *entry)) exit = m;
      }
    }
    // The same files, measured earlier under other flags and toolchain or with other generated files.
    Measurements earlier;
    std::ranges::copy_if(span.unit->candidates, std::back_inserter(earlier), [&](const Measurement* m) {
      return m->time < entry->time && m->time > exit->time && is_same_build_state(*m, *entry);
    });
    std::ranges::sort(earlier, std::greater(), &Measurement::time);
    for (const Measurement* m : earlier) {
      const Measurement& last = *points.back().measurement;
      if (m->kernel_set != last.kernel_set || !same_flags_and_toolchain(*m, last))
        points.push_back({m, span.newest, span.oldest});
    }
    if (exit != entry) {
      points.back().is_remeasured = exit->time > entry->time;
      points.push_back({exit, span.newest, span.oldest});
    }
    entry = arrival;
  }
  note_runs(points);
  return points;
}

}  // namespace regblame::analysis
