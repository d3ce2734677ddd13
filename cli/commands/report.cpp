#include <fmt/core.h>

#include <algorithm>

#include "analysis/names/name.hpp"
#include "cli/commands/commands.hpp"
#include "output/page/page.hpp"
#include "output/text/records.hpp"
#include "output/text/wording.hpp"

namespace regblame::cli {
Exit run_report(Session& session, const ReportOptions& options) {
  Range range = session.range(options.range);
  if (range.to.empty()) range.to = session.commit("HEAD");
  session.require_source();
  const auto log = session.ask(protocol::Log{session.scope(options.kernel), range, true});
  Session::require_history(log.build);
  if (log.series.empty() && !(options.kernel + session.options().arch).empty() &&
      session.ask(protocol::Show{session.scope(options.kernel)}).kernels.empty())
    session.fail_unmatched(options.kernel);
  if (log.series.empty())
    throw std::runtime_error(fmt::format(
        "no kernel of build '{}' is measured at any commit here; commit what you built, or run 'regblame backfill'",
        log.build));
  const std::vector<Unknown> unmeasured =
      session.ask(protocol::Show{session.scope(options.kernel), range.to}).unmeasured;
  const auto is_missing = [](const Unknown& unit) { return unit.kind != UnknownKind::not_needed; };
  std::set<std::string> files;
  for (system::TreeEntry& entry : session.git().entries(range.to)) files.insert(std::move(entry.path));
  const PageContext context{
      .project = session.project().root.filename().string(),
      .tip = range.to,
      .config = session.budget().config,
      .block_size = session.block_sizes(),
      .from = range.from,
      .unmeasured = static_cast<std::size_t>(std::ranges::count_if(unmeasured, is_missing)),
      .remote = std::string(trim(session.git().attempt({"remote", "get-url", "origin"}).out)),
      .prefix = session.git().line({"rev-parse", "--show-prefix"}),
      .files = std::move(files),
      .ancestry = system::split_output(session.git().output({"rev-list", "--topo-order", range.to}), '\n'),
      .has_uncommitted_work = range.to == session.head() && !session.git().is_clean()};
  system::replace_file(options.output, history_page(log, context));
  note(fmt::format("{} written: {}, build '{}'", options.output, count_of(log.series.size(), "kernel"), log.build));
  return fine;
}

}  // namespace regblame::cli
