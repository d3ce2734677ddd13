// Who made a change of a timeline. It is the one source of the commits that log, blame, bisect and the page name.

#include <algorithm>

#include "analysis/history/timeline.hpp"

namespace regblame::analysis {
namespace {

/// The diffs of more commits than this are not read for a flag.
constexpr std::size_t most_diffs = 200;

std::vector<Commit> first_few(const Strings& ids) {
  std::vector<Commit> commits;
  for (const std::string& id : std::span(ids).first(std::min(ids.size(), most_described_candidates)))
    commits.push_back({.id = id});
  return commits;
}

}  // namespace

Strings Timeline::changed_between(std::size_t older, std::size_t newer) const {
  std::map<std::string_view, std::pair<std::string_view, std::string_view>> ends;
  for (std::size_t place = newer; place < older; ++place) {
    for (const PathChange& change : *revisions_[place].changes) {
      ends.try_emplace(change.path, "", change.after).first->second.first = change.before;
    }
  }
  Strings paths;
  for (const auto& [path, ids] : ends) {
    if (ids.first != ids.second) paths.emplace_back(path);
  }
  return paths;
}

bool Timeline::may_change_flags(const Revision& revision) const {
  return revision.changes && std::ranges::any_of(*revision.changes, [&](const PathChange& change) {
           return may_hold_flags(change.path) || is_extra_build_file(change.path, index_->build_file_globs());
         });
}

std::size_t Timeline::first_seen(const Point& point, const Point* older) const {
  if (older == nullptr || older->newest != point.newest) return point.oldest;
  return std::clamp(index_of(point.measurement->head).value_or(point.newest), point.newest, point.oldest);
}

Timeline::Places Timeline::source_suspects(const Point& before, const Point& after) const {
  const auto touches_input = [&](const PathChange& change) {
    return is_input_of(*before.measurement, change.path) || is_input_of(*after.measurement, change.path);
  };
  Places places;
  for (std::size_t place = after.oldest; place < before.newest; ++place) {
    if (std::ranges::any_of(*revisions_[place].changes, touches_input)) places.insert(place);
  }
  return places;
}

/// Metrics are carried over changes to scripts, so a flag may have come anywhere between the two build configurations
/// that were built.
Timeline::Places Timeline::flag_suspects(const Point& before, const Point& after) const {
  const Measurement& older = *before.measurement;
  const Measurement& newer = *after.measurement;
  if (older.build_config && older.build_config == newer.build_config && older.build_files == newer.build_files)
    return {};
  std::size_t first = std::min(after.oldest, before.newest);
  while (newer.build_config && first > after.run_newest && build_configs_[first] != newer.build_config) --first;
  std::size_t end = before.newest;
  while (older.build_config && end < before.run_oldest && build_configs_[end] != older.build_config) ++end;
  Places places;
  for (std::size_t place = first; place < end; ++place) {
    if (may_change_flags(revisions_[place])) places.insert(place);
  }
  return places;
}

/// Nothing says which commit a generated file came from, so it is any between the two builds.
Timeline::Places Timeline::any_between_builds(const Point& before, const Point& after) const {
  std::size_t first = std::min({after.oldest, before.newest, index_of(after.measurement->head).value_or(after.newest)});
  const std::size_t end =
      std::max(before.newest, std::min(index_of(before.measurement->head).value_or(before.oldest), before.oldest));
  if (first >= end && first > 0 && !revisions_[first - 1].commit.empty()) --first;  // built first, committed later
  Places places = flag_suspects(before, after);
  for (std::size_t place = first; place < end; ++place) {
    if (!revisions_[place].commit.empty()) places.insert(place);
  }
  return places;
}

std::optional<std::size_t> Timeline::only_revision_showing(const Cause& cause, const Places& suspects) const {
  if (suspects.size() > most_diffs) return std::nullopt;
  std::vector<std::size_t> showing;
  std::ranges::copy_if(suspects, std::back_inserter(showing),
                       [&](std::size_t place) { return script_change_(revisions_[place]).shows(cause); });
  return showing.size() == 1 ? std::optional(showing.front()) : std::nullopt;
}

/// The unit was not in the build before, so a change to one of its files brought it in, or one to the build's scripts.
Attribution Timeline::work_out_arrival(const Point& before, const Point& after, const std::string& arch) const {
  const Measurement& arrived = *after.measurement;
  const std::size_t bad = std::min(after.oldest, before.newest);
  Attribution result;
  result.cause = cause_between(arrived, arrived, changed_between(before.newest, bad), arch);
  result.good = revisions_[before.newest].commit;
  result.bad = revisions_[bad].commit;
  const auto touches_input = [&](const PathChange& change) { return is_input_of(arrived, change.path); };
  Strings commits;
  for (std::size_t place = bad; place < before.newest; ++place) {
    const Revision& revision = revisions_[place];
    if (result.cause.files.empty() || may_change_flags(revision) ||
        std::ranges::any_of(*revision.changes, touches_input))
      commits.push_back(revision.commit);
  }
  result.uncommitted = std::erase(commits, "") > 0;
  if (commits.size() == 1 && !result.uncommitted && !result.cause.files.empty())
    result.commit = Commit{commits[0], "", "", ""};
  set_candidates(result, std::move(commits));
  return result;
}

Attribution Timeline::work_out(const Point& before, const Point& after, const std::string& arch) const {
  if (before.measurement == nullptr) return work_out_arrival(before, after, arch);

  Attribution result;
  result.flags_and_toolchain = flags_and_toolchain_of(*after.measurement);
  for (const Measurement* m : {before.measurement, after.measurement}) {
    result.change_key = TextList({to_hex(result.change_key), to_hex(m->content), to_hex(outcome_of_build_config(*m)),
                                  m->toolchain, m->commit_only ? m->head : ""})
                            .digest();
  }
  std::size_t good = before.newest;
  std::size_t bad = std::min(after.oldest, before.newest);
  const Cause& cause = result.cause =
      cause_between(*before.measurement, *after.measurement, changed_between(good, bad), arch);

  Places places = cause.files.empty() ? Places{} : source_suspects(before, after);
  if (cause.has_flags()) {
    Places for_flags = flag_suspects(before, after);
    const bool replayed =
        before.measurement->origin == Origin::replayed || after.measurement->origin == Origin::replayed;
    const std::optional<std::size_t> proved = replayed ? std::nullopt : only_revision_showing(cause, for_flags);
    if (proved) for_flags = {*proved};
    result.local_setting = !proved;
    if (!for_flags.empty()) {
      bad = std::min(bad, *for_flags.begin());
      good = std::max(good, *for_flags.rbegin() + 1);
    }
    places.merge(for_flags);
  }
  const bool is_generated = cause.kind == CauseKind::generated || !cause.generated.items().empty();
  if (is_generated || !cause.kind) places.merge(any_between_builds(before, after));

  result.good = revisions_[good].commit;
  result.bad = revisions_[bad].commit;
  Strings commits;
  for (const std::size_t place : places) commits.push_back(revisions_[place].commit);
  result.uncommitted = std::erase(commits, "") > 0;
  // The toolchain and generated files are never a commit's.
  const bool has_other_cause =
      result.uncommitted || result.local_setting || is_generated || !cause.toolchain_after.empty();
  if (commits.size() == 1 && !has_other_cause) result.commit = Commit{commits[0], "", "", ""};
  set_candidates(result, std::move(commits));
  return result;
}

const Attribution& Timeline::attribute(const Point& before, const Point& after, const std::string& arch) const {
  const auto [entry, is_new] = attributions_.try_emplace({&before, &after, arch});
  if (is_new) entry->second = work_out(before, after, arch);
  return entry->second;
}

void set_candidates(Attribution& attribution, Strings commits) {
  attribution.described = first_few(commits);
  attribution.candidates = TextList(std::move(commits));
  attribution.brought_in = {};
}

void set_brought_in(Attribution& attribution, const TextList& commits) {
  if (commits.items().empty()) return;
  attribution.described = first_few(commits.items());
  attribution.brought_in = commits;
}

}  // namespace regblame::analysis
