#include "output/commands/comparison.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "output/text/records.hpp"
#include "output/text/wording.hpp"

namespace regblame::output {
namespace {

/// Leaves in the rows only what is not true of all.
void print_common_causes(std::vector<analysis::Change>& changes, const analysis::Cause& of_all, Format format) {
  const Strings common = of_all.kind ? cause_lines(of_all) : Strings{};
  for (const std::string& line : common) print_remark("  " + line, format);
  for (analysis::Change& change : changes) {
    if (cause_lines(change.cause) == common) change.cause = {};
  }
}

}  // namespace

void print_comparison(analysis::Comparison comparison, const ComparedSides& sides, Format format,
                      const BlockSizes& block_size) {
  if (format == Format::csv) {
    print_table(csv_of_changes(comparison.changes), format);
  } else if (!comparison.build.empty()) {
    print_remark(sides.heading + ": " + totals_of(comparison, block_size), format, Tone::strong);
    if (sides.is_of_one_revision) print_common_causes(comparison.changes, comparison.usual_cause, format);
    print_changes(comparison.changes, format, block_size, sides.is_grouped);
  }
  print_unmeasured(comparison.unmeasured_before, " " + sides.before, format);
  print_unmeasured(comparison.unmeasured_after, " " + sides.after, format);
}

Json json_of_comparison(const analysis::Comparison& comparison, const BlockSizes& block_size) {
  Json unmeasured = Json::array();
  for (const Unknown& unit : comparison.unmeasured_before)
    unmeasured.push(json_of_unmeasured(unit).add({{"side", "before"}}));
  for (const Unknown& unit : comparison.unmeasured_after)
    unmeasured.push(json_of_unmeasured(unit).add({{"side", "after"}}));
  const auto json_of = [&](const analysis::Change& change) {
    return json_of_change(change, block_size_of(change, block_size));
  };
  return Json::object({{"changes", Json::list(comparison.changes, json_of)}, {"unmeasured", unmeasured}});
}

Exit status_of(const analysis::Comparison& comparison) {
  const auto is_worse = [](const analysis::Change& change) {
    return got_worse(change) || (!change.before && analysis::spills_of(change.latest()) > 0);
  };
  const auto is_unknown = [](const Unknown& unit) { return unit.kind != UnknownKind::not_needed; };
  if (std::ranges::any_of(comparison.changes, is_worse)) return broken;
  const bool has_gaps = std::ranges::any_of(comparison.unmeasured_before, is_unknown) ||
                        std::ranges::any_of(comparison.unmeasured_after, is_unknown);
  return has_gaps || comparison.compared == 0 ? cannot_tell : fine;
}

}  // namespace regblame::output
