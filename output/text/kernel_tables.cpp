#include "output/text/kernel_tables.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "analysis/names/name.hpp"
#include "analysis/names/shortening.hpp"
#include "model/target.hpp"
#include "output/text/diagnostics.hpp"
#include "output/text/records.hpp"
#include "output/text/wording.hpp"
#include "targets/registry.hpp"

namespace regblame::output {
namespace {

using analysis::Change;
using analysis::ChangeStatus;

constexpr std::size_t smallest_group = 4;

std::int64_t amount(const Kernel& kernel, Metric metric) {
  return analysis::value_for(kernel, metric).value_or(0);
}

std::int64_t growth(const Change& change, Metric metric) {
  if (!change.before || !change.after || !analysis::value_for(*change.before, metric) ||
      !analysis::value_for(*change.after, metric))
    return 0;
  return amount(*change.after, metric) - amount(*change.before, metric);
}

std::string_view direction_of(const Change& change) {
  if (change.status == ChangeStatus::changed) return got_worse(change) ? "grew" : "shrank";
  if (change.status == ChangeStatus::added) return "new";
  return change.status == ChangeStatus::same ? "unchanged" : "removed";
}

/// Worse, new, better, removed, unchanged, from the highest down.
int rank_of(const Change& change) {
  switch (change.status) {
    case ChangeStatus::changed:
      return got_worse(change) ? 4 : 2;
    case ChangeStatus::added:
      return 3;
    case ChangeStatus::removed:
      return 1;
    case ChangeStatus::same:
      break;
  }
  return 0;
}

/// The items with each key, in the order in which the keys first come.
template <class Item, class Key>
std::vector<std::vector<const Item*>> grouped_by(const std::vector<Item>& items, Key key) {
  std::map<std::string, std::size_t> indexes;
  std::vector<std::vector<const Item*>> groups;
  for (const Item& item : items) {
    const auto [index, is_new] = indexes.emplace(key(item), groups.size());
    if (is_new) groups.emplace_back();
    groups[index->second].push_back(&item);
  }
  return groups;
}

std::string family_of(const Kernel& kernel) {
  const KernelName name = analysis::parse_name(kernel.symbol);
  return name.base + analysis::lambda_in(name.readable) + "\n" + kernel.arch + "\n" + kernel.source + "\n" +
         kernel.variant;
}

Cell span_cell(const std::vector<std::int64_t>& values, std::string_view form) {
  const auto [least, most] = std::ranges::minmax(values);
  const auto shown = [&](std::int64_t value) { return value == 0 ? "0" : fmt::format(fmt::runtime(form), value); };
  return {least == most ? shown(least) : shown(least) + ".." + shown(most), Tone::faint};
}

/// A table shortens its names itself.
constexpr std::size_t whole_names = std::string::npos / 2;

std::string unit_text(const Kernel& kernel) {
  return kernel.variant.empty() ? kernel.source : fmt::format("{} ({})", kernel.source, kernel.variant);
}

std::vector<Cell> row_of(const Change& change, BriefNames& names, const BlockSizes& block_size) {
  const Kernel* before = change.before ? &*change.before : nullptr;
  const Kernel* after = change.after ? &*change.after : nullptr;
  const Kernel& kernel = change.latest();
  std::vector<Cell> row{names.of(kernel), before != nullptr && before->arch != kernel.arch
                                              ? before->arch + " -> " + kernel.arch
                                              : kernel.arch};
  for (const Metric metric : analysis::metrics_of(kernel)) row.push_back(change_cell(before, after, metric));

  row.push_back(occupancy_cell(before, kernel, block_size_of(change, block_size)));

  Strings remarks = change.status == ChangeStatus::changed ? cause_lines(change.cause) : Strings{};
  if (before == nullptr) remarks.push_back("new: added to " + unit_text(kernel));
  if (after == nullptr) remarks.push_back("removed: " + unit_text(kernel));
  if (before != nullptr && after != nullptr)
    remarks.insert(remarks.begin(), former_name(*before, *after, change.match));
  remarks.push_back(caveat_of(kernel));
  if (before != nullptr && after != nullptr && before->basis != after->basis && before->basis != Basis::measured)
    remarks.push_back(fmt::format("{} before", name_of(before->basis)));
  std::erase(remarks, "");
  if (remarks.empty() && change.status == ChangeStatus::changed) remarks.push_back("in " + unit_text(kernel));
  row.emplace_back(join(remarks, "; "));
  return row;
}

void print_consequences(const std::vector<Change>& changes, Format format, const BlockSizes& block_size) {
  constexpr std::size_t most = 8;
  std::size_t told = 0;

  BriefNames names;
  for (const Change& change : changes) names.add(change.latest());
  Kernels shown;
  for (const Change& change : changes) {
    const analysis::BlockSize block = block_size_of(change, block_size);
    shown.push_back(change.latest());
    if (!change.before || !change.after) continue;
    Strings parts;
    const bool grew = growth(change, metric::registers) > 0 || growth(change, metric::shared_bytes) > 0;
    if (grew && changes_occupancy(*change.before, *change.after, block))
      parts.push_back(way_back(*change.before, *change.after, block));
    if (change.status == ChangeStatus::changed) parts.push_back(timing_of(&*change.before, *change.after));
    std::erase(parts, "");
    if (parts.empty() || ++told > most) continue;
    print_remark(fmt::format("{} on {}: {}", names.of(*change.after), change.after->arch, join(parts, "; ")), format);
  }
  for (const std::string& line : caveat_legend(shown)) print_remark(line, format, Tone::faint);
}

}  // namespace

bool got_worse(const Change& change) {
  const auto is_worse = [&](Metric metric) {
    if (growth(change, metric) <= 0) return false;
    if (metric != metric::shared_bytes || growth(change, metric::spill_bytes) >= 0) return true;
    // Spills have moved to shared memory, which is worse only if it costs occupancy.
    return std::ranges::any_of(analysis::block_sizes_of(*change.after, {}, {}), [&](const analysis::BlockSize& size) {
      return analysis::harm_of(*change.before, *change.after, size) != analysis::Harm::none;
    });
  };
  return std::ranges::any_of(main_metrics(), is_worse);
}

void sort_worst_first(Kernels& kernels) {
  std::ranges::stable_sort(kernels, std::greater(), [](const Kernel& kernel) {
    return std::tuple(amount(kernel, metric::spill_bytes), amount(kernel, metric::registers),
                      amount(kernel, metric::stack_bytes));
  });
}

analysis::BlockSize block_size_of(const Change& change, const BlockSizes& block_size) {
  return block_size(change.latest(), change.before && change.after ? &*change.before : nullptr);
}

std::pair<analysis::Harm, double> weight_of(const Kernel& before, const Kernel& after, const BlockSizes& block_size) {
  return {analysis::harm_of(before, after, block_size(after, &before)), share_of_time(after).value_or(0)};
}

std::string harmless_line(const Strings& steps) {
  return fmt::format("{} grew at no cost in occupancy: {}", count_of(steps.size(), "more kernel"),
                     some_of(steps, ", ", 3));
}

void sort_worst_first(std::vector<Change>& changes, const BlockSizes& block_size) {
  const auto key_of_change = [&](const Change& change) {
    const int sign = got_worse(change) ? 1 : -1;
    std::pair weight(analysis::Harm::none, 0.0);
    if (got_worse(change)) weight = weight_of(*change.before, *change.after, block_size);
    if (!change.before && amount(change.latest(), metric::spill_bytes) > 0)
      weight = {analysis::Harm::spills, share_of_time(change.latest()).value_or(0)};
    return std::tuple(weight, rank_of(change), sign * growth(change, metric::spill_bytes),
                      sign * growth(change, metric::registers), sign * growth(change, metric::stack_bytes),
                      amount(change.latest(), metric::spill_bytes), amount(change.latest(), metric::registers));
  };
  sort_by_key_descending(changes, key_of_change);
}

namespace {

/// Each vendor has columns of its own, and so a table.
template <class Item, class KernelOf>
std::vector<std::vector<Item>> by_vendor(const std::vector<Item>& items, KernelOf kernel_of) {
  std::vector<std::vector<Item>> groups;
  for (const Target* target : targets::all_targets()) {
    std::vector<Item> group;
    std::ranges::copy_if(items, std::back_inserter(group),
                         [&](const Item& item) { return &targets::target_of(std::invoke(kernel_of, item)) == target; });
    if (!group.empty()) groups.push_back(std::move(group));
  }
  return groups;
}

void print_kernels_of_a_vendor(const Kernels& kernels, Format format, bool grouped, const MoreColumns& more) {
  Table table;
  table.columns = {{"kernel", Content::name}, {"arch"}};
  add_metric_columns(table.columns, kernels.front());
  if (more.titles) std::ranges::move(more.titles(kernels.front()), std::back_inserter(table.columns));
  table.columns.insert(table.columns.end(), {{"source", Content::path}, {""}});
  BriefNames names(whole_names);
  for (const Kernel& kernel : kernels) names.add(kernel);
  std::map<std::string, std::vector<const Kernel*>> families;
  for (const Kernel& kernel : grouped ? std::span(kernels) : std::span<const Kernel>())
    families[family_of(kernel)].push_back(&kernel);
  Strings notes;
  for (const Kernel& kernel : kernels) {
    const std::vector<const Kernel*> none;
    const auto& family = grouped ? families[family_of(kernel)] : none;
    if (family.size() >= smallest_group && family[0] != &kernel) continue;
    std::vector<Cell> row{names.of(kernel), kernel.arch};
    for (const Metric metric : analysis::metrics_of(kernel)) row.push_back(change_cell(nullptr, &kernel, metric));
    if (amount(kernel, metric::spill_bytes) > 0) row[3].tone = Tone::worse;
    if (more.cells) std::ranges::move(more.cells(kernel), std::back_inserter(row));
    row.insert(row.end(), {unit_text(kernel), {caveat_of(kernel), Tone::caution}});
    table.rows.push_back(std::move(row));
    for (const std::string& text : kernel.notes)
      notes.push_back(
          fmt::format("{}{}: {}", brief_name(kernel), kernel.arch.empty() ? "" : " on " + kernel.arch, text));
    if (family.size() < smallest_group) continue;
    std::vector<Cell> rest{{fmt::format("  {} more instances", family.size() - 1), Tone::faint}, ""};
    for (const Metric metric : analysis::metrics_of(kernel)) {
      std::vector<std::int64_t> values;
      for (std::size_t at = 1; at < family.size(); ++at) values.push_back(amount(*family[at], metric));
      rest.push_back(value_of(kernel, metric) ? span_cell(values, "{}") : "?");
    }
    rest.resize(table.columns.size(), "");
    table.rows.push_back(std::move(rest));
  }
  print_table(table, format);
  for (const std::string& line : caveat_legend(kernels)) print_remark(line, format, Tone::faint);
  constexpr std::size_t most_notes = 10;
  for (std::size_t at = 0; at < std::min(notes.size(), most_notes); ++at)
    print_remark(notes[at], format, Tone::caution);
}

void print_changes_of_a_vendor(const std::vector<Change>& all, Format format, const BlockSizes& block_size,
                               bool grouped) {
  std::vector<Change> changes;
  std::vector<const Change*> harmless;
  BriefNames names(40);
  BriefNames row_names(whole_names);
  bool has_harm = false;
  for (const Change& change : all) {
    const bool is_harmless =
        got_worse(change) && weight_of(*change.before, *change.after, block_size).first == analysis::Harm::none;
    has_harm = has_harm || (got_worse(change) && !is_harmless);
    names.add(change.latest());
    row_names.add(change.latest());
    if (grouped && is_harmless && (has_harm || changes.size() >= most_harmless_shown)) {
      harmless.push_back(&change);
    } else {
      changes.push_back(change);
    }
  }
  Table table{{{"kernel", Content::name}, {"arch"}}};
  add_metric_columns(table.columns, all.front().latest());
  table.columns.insert(table.columns.end(), {{"occupancy", Content::number}, {"cause", Content::answer}});
  const auto key = [](const Change& change) {
    // Instances that got worse go together only if they did so by the very same metrics.
    const bool shown_apart = got_worse(change) || (!change.before && amount(change.latest(), metric::spill_bytes) > 0);
    const std::string metrics = (change.before ? metrics_key(*change.before) : "") + metrics_key(change.latest());
    return family_of(change.latest()) + std::string(direction_of(change)) + (shown_apart ? metrics : "");
  };
  for (const auto& group : grouped_by(changes, key)) {
    const bool summed = grouped && group.size() >= smallest_group;
    for (std::size_t at = 0; at < (summed ? 1 : group.size()); ++at)
      table.rows.push_back(row_of(*group[at], row_names, block_size));
    if (!summed) continue;
    std::vector<Cell> rest{
        {fmt::format("  {} more instances, {}", group.size() - 1, direction_of(*group[0])), Tone::faint}, ""};
    const bool changed = group[0]->status == ChangeStatus::changed;
    for (const Metric metric : analysis::metrics_of(group[0]->latest())) {
      std::vector<std::int64_t> values;
      for (std::size_t at = 1; at < group.size(); ++at)
        values.push_back(changed ? growth(*group[at], metric) : amount(group[at]->latest(), metric));
      rest.push_back(value_of(group[0]->latest(), metric) ? span_cell(values, changed ? "{:+}" : "{}") : "?");
    }
    rest.resize(table.columns.size(), "");
    table.rows.push_back(std::move(rest));
  }
  print_table(table, format);
  Strings steps;
  for (const Change* change : harmless) {
    const Metric metric = growth(*change, metric::registers) > 0 ? metric::registers : metric::shared_bytes;
    steps.push_back(
        fmt::format("{} {}", names.of(*change->after), change_cell(&*change->before, &*change->after, metric).text));
  }
  if (!steps.empty()) print_remark(harmless_line(steps) + "; 'regblame diff --all' lists them", format, Tone::faint);
  print_consequences(changes, format, block_size);
}

}  // namespace

void print_kernels(const Kernels& kernels, Format format, bool grouped, const MoreColumns& more) {
  if (format == Format::csv) return print_table(csv_of_kernels(kernels), format);
  std::string_view gap;
  for (const Kernels& group : by_vendor(kernels, std::identity())) {
    fmt::print("{}", std::exchange(gap, "\n"));
    print_kernels_of_a_vendor(group, format, grouped, more);
  }
}

void print_changes(const std::vector<Change>& changes, Format format, const BlockSizes& block_size, bool grouped) {
  std::string_view gap;
  for (const std::vector<Change>& group : by_vendor(changes, &Change::latest)) {
    fmt::print("{}", std::exchange(gap, "\n"));
    print_changes_of_a_vendor(group, format, block_size, grouped);
  }
}

std::string totals_of(const analysis::Comparison& comparison, const BlockSizes& block_size) {
  using analysis::Harm;
  std::map<std::string_view, std::size_t> counts{{"unchanged", comparison.compared - comparison.changes.size()}};
  std::map<Harm, std::size_t> harms;
  for (const Change& change : comparison.changes) {
    ++counts[direction_of(change)];
    if (got_worse(change)) ++harms[weight_of(*change.before, *change.after, block_size).first];
  }
  Strings losses;
  for (const auto& [harm, words] : {std::pair(Harm::cannot_launch, "cannot launch"),
                                    {Harm::spills, "with more spills"},
                                    {Harm::occupancy, "lost occupancy"},
                                    {Harm::stack, "with more stack"}}) {
    if (harms[harm] > 0) losses.push_back(fmt::format("{} {}", harms[harm], words));
  }
  Strings parts;
  if (counts["grew"] > 0)
    parts.push_back(fmt::format("{} grew ({})", count_of(counts["grew"], "kernel"),
                                losses.empty() ? "none lost occupancy" : join(losses, ", ")));
  for (const std::string_view direction : {"shrank", "new", "removed", "unchanged"}) {
    if (counts[direction] > 0) parts.push_back(fmt::format("{} {}", counts[direction], direction));
  }
  return parts.empty() ? "no kernels to compare" : join(parts, ", ");
}

}  // namespace regblame::output
