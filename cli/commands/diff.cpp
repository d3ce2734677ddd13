#include <fmt/core.h>

#include "cli/commands/commands.hpp"
#include "output/kernel_tables.hpp"
#include "output/records.hpp"
#include "output/wording.hpp"
#include "replay/build_trees.hpp"

namespace regblame::cli {
namespace {

Range states_to_compare(const Session& session, const DiffOptions& options) {
  if (core::contains(options.from, "..")) {
    if (!options.to.empty()) throw std::runtime_error("give either a range or two commits, not both");
    return session.range(options.from);
  }
  const auto head = session.git().find_commit("HEAD");
  return {options.from.empty() ? head.value_or("") : session.commit(options.from), session.commit(options.to)};
}

}  // namespace

Exit run_diff(Session& session, const DiffOptions& options) {
  const Range range = states_to_compare(session, options);
  session.budget();
  auto comparison = session.ask(
      protocol::Diff{.scope = session.scope(options.kernel), .range = range, .with_unchanged = options.all});
  sort_worst_first(comparison.changes, session.block_sizes());
  if (comparison.build.empty()) note(how_to_begin);
  if (options.format == Format::json) {
    Json unmeasured = Json::array();
    for (const core::Unmeasured& unit : comparison.unmeasured_before)
      unmeasured.push(json_of_unmeasured(unit).add({{"side", "before"}}));
    for (const core::Unmeasured& unit : comparison.unmeasured_after)
      unmeasured.push(json_of_unmeasured(unit).add({{"side", "after"}}));
    print_json({{"build", Json::known(comparison.build)},
                {"from", Json::known(range.from)},
                {"to", Json::known(range.to)},
                {"changes", Json::list(comparison.changes,
                                       [&](const core::Change& change) {
                                         return json_of_change(change, block_size_of(change, session.block_sizes()));
                                       })},
                {"unmeasured", unmeasured}});
    return fine;
  }
  if (options.format == Format::csv) {
    print_table(csv_of_changes(comparison.changes), options.format);
  } else if (!comparison.build.empty()) {
    print_remark(fmt::format("From {} to {}, build '{}': {}", range.from.empty() ? "nothing" : short_id(range.from),
                             state_name(range.to), comparison.build, totals_of(comparison)),
                 options.format, Tone::strong);
    print_changes(comparison.changes, options.format, session.block_sizes(), !options.all);
  }
  print_unmeasured(comparison.unmeasured_before, " in " + state_name(range.from), options.format);
  print_unmeasured(comparison.unmeasured_after, " in " + state_name(range.to), options.format);
  return fine;
}

}  // namespace regblame::cli
