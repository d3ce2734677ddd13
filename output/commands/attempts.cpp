#include "output/commands/attempts.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include "output/commands/comparison.hpp"
#include "output/text/consequence.hpp"
#include "output/text/records.hpp"
#include "output/text/wording.hpp"

namespace regblame::output {
namespace {

struct TrialOfKernel {
  std::size_t number = 0;  ///< among those of its unit
  std::int64_t time = 0;
  const analysis::Change* change = nullptr;
};

std::string time_in_words(std::int64_t nanoseconds) {
  return fmt::format("{:%b %d %H:%M:%S}", fmt::localtime(nanoseconds / 1'000'000'000));
}

Table csv_of_attempts(const std::vector<analysis::Attempt>& attempts) {
  std::vector<analysis::Change> changes;
  Strings times;
  for (const analysis::Attempt& attempt : attempts) {
    changes.insert(changes.end(), attempt.comparison.changes.begin(), attempt.comparison.changes.end());
    times.resize(changes.size(), std::to_string(attempt.time));
  }
  Table table = csv_of_changes(changes);
  table.columns.push_back({"time", Content::number});
  for (std::size_t at = 0; at < times.size(); ++at) table.rows[at].emplace_back(times[at]);
  return table;
}

void print_trials(const std::vector<TrialOfKernel>& trials, BriefNames& names, Format format,
                  const BlockSizes& block_size) {
  const analysis::Change& first = *trials.front().change;
  const Kernel& kernel = first.before ? *first.before : first.latest();
  say("");
  print_remark(fmt::format("{}  {}  {}", names.of(kernel), kernel.arch, kernel.source), format, Tone::strong);
  Table table{{{"trial", Content::number}, {"compiled"}}};
  add_metric_columns(table.columns, kernel);
  table.columns.insert(table.columns.end(), {{"occupancy", Content::number}, {"", Content::answer}});
  for (const TrialOfKernel& trial : trials) {
    const analysis::Change& change = *trial.change;
    const Kernel* const before = change.before ? &*change.before : nullptr;
    std::vector<Cell> row{std::to_string(trial.number), time_in_words(trial.time)};
    for (const Metric metric : analysis::metrics_of(kernel))
      row.push_back(change.after ? change_cell(before, &*change.after, metric) : "");
    row.push_back(change.after ? occupancy_cell(before, *change.after, block_size_of(change, block_size)) : "");
    Strings remarks = cause_lines(change.cause);
    std::erase(remarks, "source");
    if (!change.before || !change.after) remarks = {change.after ? "new" : "removed"};
    row.emplace_back(join(remarks, "; "));
    table.rows.push_back(std::move(row));
  }
  print_table(table, format);
}

}  // namespace

void print_attempts(const analysis::Attempts& found, const std::string& base, Format format,
                    const BlockSizes& block_size, bool with_unchanged) {
  if (format == Format::json) {
    const auto json_of = [&](const analysis::Attempt& attempt) {
      return Json::object({{"source", attempt.source}, {"time", attempt.time}})
          .merge(json_of_comparison(attempt.comparison, block_size));
    };
    print_json({{"build", found.build}, {"from", base}, {"trials", Json::list(found.attempts, json_of)}});
    return;
  }
  if (format == Format::csv) return print_table(csv_of_attempts(found.attempts), format);

  print_remark(fmt::format("{} since the last commit, against {} (build '{}')",
                           count_of(found.attempts.size(), "trial"), short_id(base), found.build),
               format, Tone::strong);
  std::map<Strings, std::vector<TrialOfKernel>> by_kernel;
  std::map<std::string, std::size_t> counts;
  std::map<std::string, Unknown> unmeasured;
  BriefNames names;
  for (const analysis::Attempt& attempt : found.attempts) {
    const std::size_t number = ++counts[attempt.source];
    for (const Unknown& unit : attempt.comparison.unmeasured_before) unmeasured.emplace(unit.source, unit);
    for (const analysis::Change& change : attempt.comparison.changes) {
      const Kernel& kernel = change.before ? *change.before : change.latest();
      names.add(kernel);
      by_kernel[key_of(kernel)].push_back({.number = number, .time = attempt.time, .change = &change});
    }
  }
  bool has_rows = false;
  for (const auto& [key, trials] : by_kernel) {
    const auto differs = [](const TrialOfKernel& trial) {
      return trial.change->status != analysis::ChangeStatus::same;
    };
    if (!with_unchanged && std::ranges::none_of(trials, differs)) continue;
    print_trials(trials, names, format, block_size);
    has_rows = true;
  }
  if (!has_rows && !by_kernel.empty()) print_remark("None of them changed a kernel.", format);
  for (const auto& [source, unit] : unmeasured) print_unmeasured({unit}, " in " + short_id(base), format);
}

}  // namespace regblame::output
