

#include <fmt/core.h>

#include "cli/commands/commands.hpp"
#include "output/json.hpp"
#include "output/wording.hpp"
#include "replay/backfiller.hpp"

namespace regblame::cli {
Exit run_backfill(Session& session, const BackfillOptions& options) {
  const Range range = session.range(options.range);
  const bool replays = options.command.empty();
  if (!replays && !options.kernel.empty())
    throw std::runtime_error("--command runs the whole build, so it takes no --kernel");
  const Tally tally = replays
                          ? backfill_by_replay(session, range, options.kernel, static_cast<std::size_t>(options.jobs))
                          : backfill_by_command(session, range, options.command);
  if (options.format == Format::json) {
    print_json({{"commits", tally.commits},
                {"compiles", tally.compiles},
                {"measured", tally.measured},
                {"spared", tally.spared},
                {"skipped", Json::list(tally.skipped, [](const Skipped& entry) {
                   return Json::object(
                       {{"commit", entry.commit}, {"source", Json::known(entry.source)}, {"reason", entry.reason}});
                 })}});
    return fine;
  }
  for (const Skipped& entry : tally.skipped)
    say(fmt::format("skipped {}{}{}: {}", short_id(entry.commit), entry.source.empty() ? "" : " ", entry.source,
                    entry.reason),
        Tone::caution);
  say(fmt::format(
      "{}: {}{}", core::count_of(tally.commits, "commit"),
      tally.compiles == 0 ? "nothing left to compile" : core::count_of(tally.compiles, replays ? "compile" : "build"),
      replays && tally.measured > 0 ? ", with today's flags" : ""));
  if (tally.spared > 0)
    say(fmt::format("{} left out, which change nothing that '{}' is made of", core::count_of(tally.spared, "compile"),
                    options.kernel));
  return fine;
}

}  // namespace regblame::cli
