#include "output/commands/verdicts.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "output/text/diagnostics.hpp"
#include "output/text/records.hpp"
#include "output/text/wording.hpp"

namespace regblame::output {
namespace {

using analysis::Violation;

/// The budget "threads" is broken by the block size, and its limit is the largest block that launches.
std::pair<double, double> value_and_limit(const Violation& violation) {
  if (violation.limit == analysis::limits::threads)
    return {static_cast<double>(violation.block.threads), violation.value};
  return {violation.value, violation.bound};
}

Json json_of_violation(const Violation& violation) {
  const auto [value, limit] = value_and_limit(violation);
  return Json::object({{"kernel", json_of_kernel(violation.kernel, violation.block)},
                       {"metric", name_of(violation.limit)},
                       {"value", value},
                       {"limit", limit},
                       {"level", name_of(violation.level)},
                       {"where", Json::known(violation.where)},
                       {"against_base", violation.against_base},
                       {"new", violation.is_new},
                       {"message", summary_of(violation)},
                       {"occupancy", json_of_occupancy(violation.kernel, violation.block)}});
}

std::string conclusion_of(const CheckResult& result) {
  const auto& violations = result.judgement.violations;
  const auto errors =
      static_cast<std::size_t>(std::ranges::count(violations, analysis::Level::error, &Violation::level));
  constexpr std::string_view verdicts[] = {"passed", "failed", "cannot tell"};
  Strings parts{
      fmt::format("{} in {}", count_of(result.snapshot.kernels.size(), "kernel"), revision_name(result.commit))};
  if (!result.scope.empty())
    parts.push_back(fmt::format("only {} like '{}'", count_of(result.snapshot.sources.size(), "unit"), result.scope));
  if (!result.snapshot.build.empty()) parts.push_back(fmt::format("build '{}'", result.snapshot.build));
  if (errors > 0) parts.push_back(count_of(errors, "error"));
  if (violations.size() > errors) parts.push_back(count_of(violations.size() - errors, "warning"));
  if (!result.judgement.accepted.empty())
    parts.push_back(fmt::format("{} accepted in regblame.lock", result.judgement.accepted.size()));
  if (result.is_turned_off) parts.push_back(std::string("but ") + turned_off_warning);
  if (!result.has_budget && result.base.empty())
    parts.emplace_back("but no budget is set ('regblame init' writes one)");
  return fmt::format("regblame check {}: {}", verdicts[result.status()], join(parts, ", "));
}

Table table_of_violations(const std::vector<Violation>& violations, Format format) {
  Table table{{{"level"}, {"source"}, {"problem", Content::prose}}};
  if (format == Format::csv) {
    table.columns = {{"level"}, {"metric"}, {"value", Content::number}, {"limit", Content::number}, {"where"}};
    add_kernel_columns(table.columns);
  }
  for (const Violation& violation : violations) {
    std::vector<Cell>& row = table.rows.emplace_back();
    row.emplace_back(std::string(name_of(violation.level)),
                     violation.level == analysis::Level::error ? Tone::worse : Tone::plain);
    if (format != Format::csv) {
      row.insert(row.end(), {violation.kernel.source, summary_of(violation)});
      continue;
    }
    const auto [value, limit] = value_and_limit(violation);
    row.insert(row.end(), {std::string(name_of(violation.limit)), fmt::format("{}", value), fmt::format("{}", limit),
                           violation.where});
    add_kernel_cells(row, &violation.kernel);
  }
  return table;
}

bool is_not_needed(const Unknown& unknown) {
  return unknown.kind == UnknownKind::not_needed;
}

std::vector<Unknown> those(std::vector<Unknown> unknowns, const std::function<bool(const Unknown&)>& wanted) {
  std::erase_if(unknowns, std::not_fn(wanted));
  return unknowns;
}

void print_doubts(const CheckResult& result, Format format) {
  print_unmeasured(result.unmeasured(false), "", format);
  print_unmeasured(result.unmeasured(true), " in the base", format);
  const Strings doubts = result.doubts();
  constexpr std::size_t most = 10;
  for (std::size_t at = 0; at < std::min(doubts.size(), most); ++at) {
    for (const std::string& line : split(doubts[at], "\n")) print_remark(line, format, Tone::caution);
  }
  if (doubts.size() > most)
    print_remark(fmt::format("and {} more; --json lists them all", doubts.size() - most), format, Tone::caution);
  print_unmeasured(those(result.unknowns, is_not_needed), "", format);
}

std::string method_line(const CheckResult& result) {
  const Coverage& coverage = result.coverage;
  const std::string compiles = count_of(coverage.compiles, "compile");
  const std::size_t sides = result.base.empty() ? 1 : 2;
  if (coverage.method == Method::recorded && coverage.compiles == 0) return "both sides were already measured";
  if (coverage.method == Method::recorded)
    return fmt::format("measured from the compiles recorded here, and {} of the base", compiles);
  if (coverage.method == Method::built)
    return fmt::format("measured from clean builds: {} made now ({}), {} reused", coverage.builds, compiles,
                       sides - std::min(sides, coverage.builds));
  std::string units = count_of(coverage.units, "GPU source");
  if (coverage.covered_units < coverage.units) units += fmt::format(", {} of them checked", coverage.covered_units);
  if (!result.base.empty()) units += fmt::format(", {} changed", coverage.changed_units);
  return fmt::format("measured from the configured {}: {}; {}", sides == 1 ? "tree" : "trees", units, compiles);
}

bool has_tolerated_loss(const CheckResult& result, const BlockSizes& block_size) {
  if (!result.comparison || !result.judgement.violations.empty() || result.is_turned_off) return false;
  return std::ranges::any_of(result.comparison->changes, [&](const analysis::Change& change) {
    return got_worse(change) && weight_of(*change.before, *change.after, block_size).first != analysis::Harm::none;
  });
}

/// In text, an error has told all about its kernel.
std::vector<analysis::Change> changes_to_list(const CheckResult& result, Format format) {
  std::set<Strings> told;
  for (const Violation& violation : result.judgement.violations) {
    if (violation.against_base && format == Format::text) told.insert(key_of(violation.kernel));
  }
  std::vector<analysis::Change> changes = result.comparison.value().changes;
  std::erase_if(changes, [&](const analysis::Change& change) { return told.contains(key_of(change.latest())); });
  return changes;
}

/// What to do next.
Strings advice_on(const CheckResult& result) {
  Strings lines;
  if (!result.remedy.empty()) lines.push_back(result.remedy);
  if (!result.judgement.fails()) return lines;
  std::string base = result.base.empty() ? "" : " --base " + shell_word(result.base_as_given);
  if (!result.build_option.empty()) base += " " + result.build_option;
  lines.push_back("if this is deliberate, accept it and commit regblame.lock: regblame accept" + base);
  return lines;
}

}  // namespace

Strings coverage_lines(const CheckResult& result) {
  const Coverage& coverage = result.coverage;
  Strings lines;
  const bool has_verdict = result.base.empty() ? coverage.method != Method::recorded && !result.snapshot.kernels.empty()
                                               : result.comparison && !result.snapshot.build.empty();
  if (has_verdict) lines.push_back(method_line(result));
  if (!coverage.assumption.empty()) lines.push_back("assumed: " + coverage.assumption);
  lines.insert(lines.end(), coverage.notes.begin(), coverage.notes.end());
  return lines;
}

Exit CheckResult::status() const {
  if (judgement.fails()) return broken;
  return std::ranges::all_of(unknowns, is_not_needed) ? fine : cannot_tell;
}

std::vector<Unknown> CheckResult::unmeasured(bool in_base) const {
  return those(unknowns, [&](const Unknown& unit) {
    return unit.lacks_metrics() && !is_not_needed(unit) && unit.in_base == in_base;
  });
}

Strings CheckResult::doubts() const {
  Strings sentences;
  for (const Unknown& unknown : unknowns) {
    if (unknown.lacks_metrics()) continue;
    sentences.push_back(unknown.source.empty() ? unknown.reason
                                               : fmt::format("cannot judge {}: {}", unknown.source, unknown.reason));
  }
  return sentences;
}

void print_check(const CheckResult& result, Format format, const BlockSizes& block_size, const Whereabouts& reader) {
  const std::vector<Violation>& violations = result.judgement.violations;
  if (result.is_turned_off && format != Format::text && format != Format::markdown) note(turned_off_warning);
  if (format == Format::json) {
    constexpr std::string_view methods[] = {"recorded", "configure", "command"};
    const analysis::Comparison comparison = result.comparison.value_or(analysis::Comparison{});
    std::vector<Unknown> unmeasured = result.unmeasured(false);
    std::ranges::copy(those(result.unknowns, is_not_needed), std::back_inserter(unmeasured));
    print_json({{"build", Json::known(result.snapshot.build)},
                {"commit", Json::known(result.commit)},
                {"base", Json::known(result.base)},
                {"scope", Json::known(result.scope)},
                {"sources", Json::list(result.snapshot.sources)},
                {"passed", result.status() == fine},
                {"judged", !result.is_turned_off},
                {"method", methods[static_cast<std::size_t>(result.coverage.method)]},
                {"compiles", result.coverage.compiles},
                {"assumption", Json::known(result.coverage.assumption)},
                {"notes", Json::list(result.coverage.notes)},
                {"violations", Json::list(violations, json_of_violation)},
                {"accepted", Json::list(result.judgement.accepted, json_of_violation)},
                {"unmeasured", Json::list(unmeasured, json_of_unmeasured)},
                {"unmeasured_in_base", Json::list(result.unmeasured(true), json_of_unmeasured)},
                {"doubts", Json::list(result.doubts())},
                {"advice", Json::list(advice_on(result))},
                {"changes", Json::list(comparison.changes, [&](const analysis::Change& change) {
                   return json_of_change(change, block_size_of(change, block_size));
                 })}});
    return;
  }
  if (format == Format::markdown) fmt::print("### {}\n\n", markdown_text(conclusion_of(result)));
  constexpr Tone tones[] = {Tone::better, Tone::worse, Tone::caution};
  if (format == Format::text) say(conclusion_of(result), tones[result.status()]);
  if (result.comparison && format != Format::csv) {
    const bool is_unchanged = result.coverage.method == Method::configured && result.coverage.changed_units == 0;
    print_remark(fmt::format("Against {}: {}", short_id(result.base),
                             is_unchanged ? "no GPU compile differs" : totals_of(*result.comparison, block_size)),
                 format, Tone::strong);
  }
  if (result.status() == fine && has_tolerated_loss(result, block_size))
    print_remark("Not failed: that is within what regblame.toml and regblame.lock allow.", format);
  if (format == Format::markdown) fmt::print("{}\n", as_markdown(table_of_violations(violations, format), 8'000));
  if (format == Format::csv) print_table(table_of_violations(violations, format), format);
  if (format == Format::text) fmt::print("{}", diagnostics_for(violations, reader, violations.size()));
  if (result.comparison && format != Format::csv)
    print_changes(changes_to_list(result, format), format, block_size, true);
  for (const std::string& line : coverage_lines(result)) print_remark(line, format, Tone::faint);
  print_doubts(result, format);
  for (const std::string& line : advice_on(result)) print_remark(line, format);
}

}  // namespace regblame::output
