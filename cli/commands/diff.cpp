#include <fmt/core.h>

#include "cli/commands/commands.hpp"
#include "output/kernel_tables.hpp"
#include "output/records.hpp"
#include "output/wording.hpp"
#include "replay/build_trees.hpp"

namespace regblame::cli {
namespace {

Range states_to_compare(const Session& session) {
  const Options& options = session.options();
  if (core::contains(options.first, "..")) {
    if (!options.second.empty()) throw std::runtime_error("give either a range or two commits, not both");
    return session.range(options.first);
  }
  const auto head = session.git().find_commit("HEAD");
  return {options.first.empty() ? head.value_or("") : session.commit(options.first), session.commit(options.second)};
}

Table csv_of_changes(const std::vector<core::Change>& changes) {
  Table table{{{"status"}, {"match"}, {"cause"}}};
  add_kernel_columns(table.columns, "before_");
  add_kernel_columns(table.columns, "after_");
  for (const core::Change& change : changes) {
    std::vector<Cell> row{std::string(name_of(change.status)), std::string(change.match ? name_of(*change.match) : ""),
                          std::string(change.cause.kind ? name_of(*change.cause.kind) : "")};
    add_kernel_cells(row, change.before ? &*change.before : nullptr);
    add_kernel_cells(row, change.after ? &*change.after : nullptr);
    table.rows.push_back(std::move(row));
  }
  return table;
}

}  // namespace

Exit run_diff(Session& session) {
  const Options& options = session.options();
  const Range range = states_to_compare(session);
  core::Question question = session.question(range, options.kernel);
  question.with_unchanged = options.all;
  session.budget();
  consult_ninja(session);
  auto comparison = session.ask<core::Comparison>("diff", question);
  sort_worst_first(comparison.changes);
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
                                         return json_of_change(change, session.block_size(change.latest()));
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
    print_changes(
        comparison.changes, options.format, [&](const core::Kernel& kernel) { return session.block_size(kernel); },
        !options.all);
  }
  print_unmeasured(comparison.unmeasured_before, " in " + state_name(range.from), options.format);
  print_unmeasured(comparison.unmeasured_after, " in " + state_name(range.to), options.format);
  return fine;
}

}  // namespace regblame::cli
