#include <fmt/core.h>

#include "cli/commands/commands.hpp"
#include "output/format/json.hpp"
#include "output/format/terminal.hpp"
#include "system/interrupt.hpp"

namespace regblame::cli {

Exit run_gc(Session& session, const GcOptions& options) {
  if (!options.dry_run) system::remove_abandoned_scratch();
  constexpr std::int64_t day = 86'400'000'000'000;
  const std::size_t dropped =
      session.ask(protocol::CollectGarbage{.scope = session.whole_scope(),
                                           .keep_since = system::now() - options.keep_days * day,
                                           .dry_run = options.dry_run});
  const std::size_t kept =
      session.ask(protocol::GetOverview{session.whole_scope()}).measurements - (options.dry_run ? dropped : 0);
  if (!options.dry_run) {
    fs::remove_all(session.project().trial_cache());
    fs::remove(session.project().database.string() + ".changes");  // 0.2 left it
  }
  if (options.format == Format::json) {
    print_json({{"dropped", dropped}, {"kept", kept}, {"dry_run", options.dry_run}});
  } else {
    say(fmt::format("{} {}, {} {}", options.dry_run ? "would drop" : "dropped", count_of(dropped, "measurement"),
                    options.dry_run ? "and keep" : "and kept", kept));
  }
  return fine;
}

}  // namespace regblame::cli
