

#include <fmt/core.h>

#include <algorithm>

#include "cli/commands/commands.hpp"
#include "engines/backfill/backfill_by_build.hpp"
#include "engines/gate/checker.hpp"
#include "output/format/json.hpp"
#include "output/text/wording.hpp"

namespace regblame::cli {
namespace {

void read_shard(const std::string& text, BackfillRequest& request) {
  if (text.empty()) return;
  const std::size_t slash = std::min(text.find('/'), text.size() - 1);
  const auto part = to_integer(text.substr(0, slash));
  const auto parts = to_integer(text.substr(slash + 1));
  if (!part || !parts || *part < 1 || *part > *parts || text[slash] != '/')
    throw std::runtime_error(fmt::format("--shard is '{}'; give I/N with I from 1 to N, such as 2/8", text));
  request.shard = static_cast<std::size_t>(*part - 1);
  request.shards = static_cast<std::size_t>(*parts);
}

/// One line for each reason.
void print_skipped(const std::vector<Skipped>& skipped) {
  constexpr std::size_t most_reasons = 6;
  std::map<std::string, std::vector<const Skipped*>> by_reason;
  for (const Skipped& entry : skipped) by_reason[entry.reason].push_back(&entry);
  std::vector<std::vector<const Skipped*>> groups;
  for (auto& [reason, entries] : by_reason) groups.push_back(std::move(entries));
  std::ranges::stable_sort(groups, std::greater(), &std::vector<const Skipped*>::size);
  std::size_t others = 0;
  for (std::size_t at = most_reasons; at < groups.size(); ++at) others += groups[at].size();
  groups.resize(std::min(groups.size(), most_reasons));

  for (const std::vector<const Skipped*>& group : groups) {
    std::set<std::string> commits;
    std::set<std::string> sources;
    for (const Skipped* entry : group) {
      commits.insert(short_id(entry->commit));
      if (!entry->source.empty()) sources.insert(entry->source);
    }
    const std::string where = commits.size() == 1 ? *commits.begin() : count_of(commits.size(), "commit");
    const std::string what = sources.empty() ? "" : some_of({sources.begin(), sources.end()}, ", ", 2) + " at ";
    say(fmt::format("skipped {}{}: {}", what, where, group.front()->reason), Tone::caution);
  }
  if (others > 0) say(fmt::format("skipped {} more for other reasons; --json lists them", others), Tone::caution);
}

void print_plan(const Tally& tally, bool replays) {
  constexpr std::size_t most_sources = 5;
  say(fmt::format(
      "{}: {} to make{}", count_of(tally.commits, "commit"), count_of(tally.compiles, replays ? "compile" : "build"),
      tally.estimated_seconds ? ", " + estimate_text(*tally.estimated_seconds) + " by the build's own times" : ""));
  std::vector<std::pair<std::string, std::size_t>> sources(tally.planned.begin(), tally.planned.end());
  std::ranges::stable_sort(sources, std::greater(), [](const auto& entry) { return entry.second; });
  Strings counts;
  for (const auto& [source, count] : sources) counts.push_back(fmt::format("{} {}", count, source));
  if (counts.size() > 1) say("  " + some_of(counts, ", ", most_sources), Tone::faint);
}

}  // namespace

Exit run_backfill(Session& session, const BackfillOptions& options) {
  BackfillRequest request{.range = session.range(options.range),
                          .pattern = options.kernel,
                          .jobs = static_cast<std::size_t>(options.jobs),
                          .is_dry_run = options.dry_run};
  read_shard(options.shard, request);
  const bool builds = !options.command.empty();
  const bool configures = !options.configure.empty();
  if (builds && configures) throw std::runtime_error(command_or_configure);
  if (builds && !(options.kernel + options.source_glob).empty())
    throw std::runtime_error("--command runs the whole build, so it takes no --kernel or --source");
  if (configures && (options.dry_run || !options.kernel.empty()))
    throw std::runtime_error("--configure learns the units only as it goes, so it takes no --kernel or --dry-run");
  const bool replays = !builds && !configures;
  Tally tally;
  if (builds) {
    tally = backfill_by_building(session, request, options.command);
  } else if (configures) {
    tally = backfill_by_configuring(session, request, options.configure);
  } else {
    session.require_source();
    tally = backfill_by_replay(session, request);
  }

  if (configures && tally.measured == 0 && !tally.skipped.empty())
    throw std::runtime_error("no commit could be measured: " + tally.skipped.front().reason);

  if (options.format == Format::json) {
    const auto json_of = [](const Skipped& entry) {
      return Json::object({{"commit", entry.commit}, {"source", Json::known(entry.source)}, {"reason", entry.reason}});
    };
    print_json({{"commits", tally.commits},
                {"compiles", tally.compiles},
                {"measured", tally.measured},
                {"spared", tally.spared},
                {"dry_run", options.dry_run},
                {"estimated_seconds", tally.estimated_seconds},
                {"skipped", Json::list(tally.skipped, json_of)}});
    return fine;
  }
  print_skipped(tally.skipped);
  if (options.dry_run) {
    print_plan(tally, replays);
    return fine;
  }
  say(fmt::format(
      "{}: {}{}", count_of(tally.commits, "commit"),
      tally.compiles == 0 ? "nothing left to compile" : count_of(tally.compiles, builds ? "build" : "compile"),
      replays && tally.measured > 0 ? ", with today's flags" : ""));
  if (tally.spared > 0)
    say(fmt::format("{} left out, which change nothing that '{}' is made of", count_of(tally.spared, "compile"),
                    options.kernel));
  return fine;
}

}  // namespace regblame::cli
