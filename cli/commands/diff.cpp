#include <fmt/core.h>

#include "cli/commands/commands.hpp"
#include "engines/builds/build_trees.hpp"
#include "output/commands/attempts.hpp"
#include "output/commands/comparison.hpp"
#include "output/text/kernel_tables.hpp"
#include "output/text/records.hpp"
#include "output/text/wording.hpp"

namespace regblame::cli {
namespace {

Range revisions_to_compare(const Session& session, const DiffOptions& options) {
  if (contains(options.from, "..")) {
    if (!options.to.empty()) throw std::runtime_error("give either a range or two commits, not both");
    return session.range(options.from);
  }
  const auto head = session.git().find_commit("HEAD");
  return {options.from.empty() ? head.value_or("") : session.commit(options.from), session.commit(options.to)};
}

Exit diff_trials(Session& session, const DiffOptions& options) {
  if (options.previous || options.exit_code || !options.to.empty() || contains(options.from, ".."))
    throw std::runtime_error("--trials takes at most one commit, and neither --previous nor --exit-code");
  const std::string base = session.commit(options.from.empty() ? "HEAD" : options.from);
  session.budget();
  session.require_source();
  const analysis::Attempts found =
      session.ask(protocol::DiffAttempts{.scope = session.scope(options.kernel), .base = base, .head = session.head()});
  Session::require_history(found.build);
  if (found.attempts.empty() && !options.kernel.empty() &&
      session.ask(protocol::Show{session.scope(options.kernel)}).kernels.empty())
    note(session.why_unmatched(options.kernel));
  print_attempts(found, base, options.format, session.block_sizes(), options.all);
  return fine;
}

}  // namespace

Exit run_diff(Session& session, const DiffOptions& options) {
  if (options.trials) return diff_trials(session, options);
  if (options.previous && !options.from.empty())
    throw std::runtime_error("--previous compares two compiles, so it takes no commit");
  const Range range = options.previous ? Range{} : revisions_to_compare(session, options);
  session.budget();
  auto comparison = session.ask(protocol::Diff{.scope = session.scope(options.kernel),
                                               .range = range,
                                               .with_unchanged = options.all,
                                               .to_previous = options.previous});
  sort_worst_first(comparison.changes, session.block_sizes());
  if (comparison.build.empty()) note(how_to_begin);
  if (comparison.compared == 0) session.require_source(range.to);
  if (comparison.compared == 0 && !comparison.build.empty() && !options.kernel.empty() &&
      session.ask(protocol::Show{session.scope(options.kernel), range.to}).kernels.empty())
    note(session.why_unmatched(options.kernel, range.to));

  ComparedSides sides{
      .heading = fmt::format("From {} to {}, build '{}'", range.from.empty() ? "nothing" : short_id(range.from),
                             revision_name(range.to), comparison.build),
      .before = "in " + revision_name(range.from),
      .after = "in " + revision_name(range.to),
      .is_grouped = !options.all};
  if (options.previous) {
    sides.heading = fmt::format("From each unit's previous compile to its last, build '{}'", comparison.build);
    sides.before = "before";
  }
  if (options.format == Format::json) {
    print_json_object(Json::object({{"build", Json::known(comparison.build)},
                                    {"from", Json::known(range.from)},
                                    {"to", Json::known(range.to)}})
                          .merge(json_of_comparison(comparison, session.block_sizes())));
  } else {
    print_comparison(comparison, sides, options.format, session.block_sizes());
  }
  return options.exit_code ? status_of(comparison) : fine;
}

}  // namespace regblame::cli
