#include "output/text/records.hpp"

#include <algorithm>

#include "analysis/launch/block_size.hpp"
#include "analysis/names/name.hpp"
#include "analysis/vocabulary.hpp"
#include "output/text/hunks.hpp"

namespace regblame::output {
namespace {

template <class Named>
std::string name_or_nothing(const std::optional<Named>& value) {
  return value ? std::string(name_of(*value)) : "";
}

std::string value_text(const MetricValue& value) {
  return value ? std::to_string(*value) : "";
}

Json json_of_site(const LaunchShape& site) {
  return Json::object({{"threads", site.threads}, {"dynamic_shared_bytes", site.dynamic_shared_bytes}});
}

Json json_of_launch(const Launch& launch) {
  return json_of_site({launch.threads, launch.dynamic_shared_bytes})
      .add({{"count", launch.count}, {"nanoseconds", launch.nanoseconds}, {"deviation", launch.deviation}});
}

Json json_of_both_occupancies(const std::optional<Kernel>& before, const std::optional<Kernel>& after,
                              const analysis::BlockSize& block) {
  return Json::object({{"before", before ? json_of_occupancy(*before, block) : Json()},
                       {"after", after ? json_of_occupancy(*after, block) : Json()}});
}

}  // namespace

Json json_of_kernel(const Kernel& kernel, std::optional<analysis::BlockSize> block) {
  if (!block) block = analysis::worst_of(analysis::block_sizes_of(kernel, {}, {}), kernel, nullptr);
  const KernelName name = analysis::parse_name(kernel.symbol);
  Json object = Json::object({{"symbol", kernel.symbol},
                              {"name", name.readable},
                              {"parameters", Json::known(name.parameters)},
                              {"source", Json::known(kernel.source)},
                              {"arch", Json::known(kernel.arch)}});
  for (const Metric id : stored_metrics()) {
    if (spec_of(id).is_in_json && analysis::has_metric(kernel, id)) object.add({{name_of(id), kernel[id]}});
  }
  return object.add({{"stage", name_of(kernel.stage)},
                     {"basis", name_of(kernel.basis)},
                     {"link_failed", kernel.link_failed},
                     {"toolchain", Json::known(kernel.toolchain)},
                     {"output", Json::known(kernel.variant)},
                     {"notes", Json::list(kernel.notes)},
                     {"file", Json::known(kernel.in_source.file)},
                     {"line", kernel.in_source.file.empty() ? Json() : Json(kernel.in_source.line)},
                     {"threads", block->origin == analysis::BlockOrigin::assumed ? Json() : Json(block->threads)},
                     {"threads_origin", name_of(block->origin)},
                     {"dynamic_shared_bytes", block->dynamic_shared_bytes},
                     {"launch_sites", Json::list(kernel.in_source.sites, json_of_site)},
                     {"launches", Json::list(kernel.in_run.launches, json_of_launch)},
                     {"gpu", Json::known(kernel.in_run.gpu)},
                     {"share_of_time", share_of_time(kernel)}});
}

Json json_of_differences(const analysis::Cause& cause) {
  return Json::object({{"files", Json::list(cause.files)},
                       {"flags_removed", Json::list(cause.flags_removed)},
                       {"flags_added", Json::list(cause.flags_added)},
                       {"toolchain_before", Json::known(cause.toolchain_before)},
                       {"toolchain_after", Json::known(cause.toolchain_after)},
                       {"generated", Json::list(cause.generated.items())}});
}

Json json_of_unmeasured(const Unknown& unit) {
  return Json::object({{"source", Json::known(unit.source)},
                       {"reason", unit.reason},
                       {"intended", unit.kind == UnknownKind::not_needed}});
}

Json json_of_commit(const Commit& commit) {
  return Json::object(
      {{"commit", commit.id}, {"author", commit.author}, {"date", commit.date}, {"subject", commit.subject}});
}

Json json_of_new_kernel(const analysis::NewKernel& added) {
  const Commit commit = added.added_by.commit.value_or(Commit{});
  return Json::object({{"kernel", json_of_kernel(added.kernel)},
                       {"since", Json::known(added.since)},
                       {"commit", Json::known(commit.id)},
                       {"author", Json::known(commit.author)},
                       {"subject", Json::known(commit.subject)},
                       {"candidates", Json::list(added.added_by.candidates.items())},
                       {"uncommitted", added.added_by.uncommitted}});
}

Json json_of_occupancy(const Kernel& kernel, const analysis::BlockSize& block) {
  const auto occupancy = analysis::occupancy_of(kernel, block);
  const auto step = analysis::next_threshold(kernel, block);
  const auto member = [&](auto field) { return occupancy ? Json((*occupancy).*field) : Json(); };
  Json object = Json::object({{"threads", block.threads},
                              {"threads_origin", name_of(block.origin)},
                              {"dynamic_shared_bytes", block.dynamic_shared_bytes},
                              {"warps_by_registers", analysis::warps_by_registers(kernel)},
                              {"blocks_per_sm", Json()},
                              {"occupancy", member(&Occupancy::share)},
                              {"limiter", member(&Occupancy::limiter)},
                              {"max_threads_per_block", member(&Occupancy::max_threads_per_block)},
                              {"launches", member(&Occupancy::launches)},
                              {"idle_lanes", member(&Occupancy::idle_lanes)},
                              {"next_step", step ? json_of_threshold(kernel, *step) : Json()}});
  return std::move(object).merge(Json::object({{analysis::occupancy_key(kernel), member(&Occupancy::resident)}}));
}

Json json_of_threshold(const Kernel& kernel, const OccupancyThreshold& step) {
  return Json::object({{"registers", step.registers}, {analysis::occupancy_key(kernel), step.resident}});
}

Json json_of_change(const analysis::Change& change, const analysis::BlockSize& block) {
  const bool changed = change.status == analysis::ChangeStatus::changed;
  return Json::object({{"status", name_of(change.status)},
                       {"before", change.before ? json_of_kernel(*change.before) : Json()},
                       {"after", change.after ? json_of_kernel(*change.after, block) : Json()},
                       {"match", Json::known(name_or_nothing(change.match))},
                       {"cause", Json::known(name_or_nothing(change.cause.kind))},
                       {"differences", changed ? json_of_differences(change.cause) : Json()},
                       {"occupancy", changed ? json_of_both_occupancies(change.before, change.after, block) : Json()}});
}

Json json_of_finding(const analysis::Finding& finding, const analysis::BlockSize& block) {
  const analysis::Attribution& attribution = finding.attribution;
  const Commit commit = attribution.commit.value_or(Commit{});
  return Json::object({{"metric", name_of(finding.metric)},
                       {"before", json_of_kernel(finding.before)},
                       {"after", json_of_kernel(finding.after, block)},
                       {"current", json_of_kernel(finding.current)},
                       {"match", name_of(finding.match)},
                       {"cause", Json::known(name_or_nothing(attribution.cause.kind))},
                       {"commit", Json::known(commit.id)},
                       {"author", Json::known(commit.author)},
                       {"subject", Json::known(commit.subject)},
                       {"merged_in", attribution.merged_in ? Json(attribution.merged_in->id) : Json()},
                       {"brought_in", Json::list(attribution.brought_in.items())},
                       {"candidates", Json::list(attribution.candidates.items())},
                       {"uncommitted", attribution.uncommitted},
                       {"local_setting", attribution.local_setting},
                       {"proven", Json::list(attribution.proven, json_of_proven)},
                       {"differences", json_of_differences(attribution.cause)},
                       {"occupancy", json_of_both_occupancies(finding.before, finding.after, block)}});
}

void add_kernel_columns(std::vector<Column>& columns, const std::string& prefix) {
  for (const char* title : {"name", "symbol", "source", "arch"}) columns.push_back({prefix + title});
  for (const Metric id : metrics_with_short_names()) columns.push_back({prefix + spec_of(id).name, Content::number});
  for (const char* title : {"stage", "basis"}) columns.push_back({prefix + title});
}

void add_kernel_cells(std::vector<Cell>& row, const Kernel* kernel) {
  if (kernel == nullptr) {
    std::vector<Column> columns;
    add_kernel_columns(columns);
    row.insert(row.end(), columns.size(), "");
    return;
  }
  row.insert(row.end(), {analysis::parse_name(kernel->symbol).readable, kernel->symbol, kernel->source, kernel->arch});
  for (const Metric id : metrics_with_short_names()) row.emplace_back(value_text(kernel->at(id)));
  row.insert(row.end(), {std::string(name_of(kernel->stage)), std::string(name_of(kernel->basis))});
}

void add_vendor_columns(Table& table, const std::vector<const Kernel*>& kernels, const std::string& prefix) {
  for (const Metric id : stored_metrics()) {
    const auto has_it = [&](const Kernel* kernel) { return kernel != nullptr && kernel->at(id); };
    if (spec_of(id).is_of_every_target || !spec_of(id).is_in_json || std::ranges::none_of(kernels, has_it)) continue;
    table.columns.push_back({prefix + spec_of(id).name, Content::number});
    for (std::size_t row = 0; row < kernels.size(); ++row)
      table.rows[row].emplace_back(has_it(kernels[row]) ? value_text(kernels[row]->at(id)) : "");
  }
}

Table csv_of_kernels(const Kernels& kernels) {
  Table table;
  std::vector<const Kernel*> listed;
  add_kernel_columns(table.columns);
  for (const Kernel& kernel : kernels) add_kernel_cells(table.rows.emplace_back(), listed.emplace_back(&kernel));
  add_vendor_columns(table, listed);
  return table;
}

Table csv_of_changes(const std::vector<analysis::Change>& changes) {
  Table table{{{"status"}, {"match"}, {"cause"}}};
  add_kernel_columns(table.columns, "before_");
  add_kernel_columns(table.columns, "after_");
  std::vector<const Kernel*> older;
  std::vector<const Kernel*> newer;
  for (const analysis::Change& change : changes) {
    std::vector<Cell> row{std::string(name_of(change.status)), std::string(change.match ? name_of(*change.match) : ""),
                          std::string(change.cause.kind ? name_of(*change.cause.kind) : "")};
    add_kernel_cells(row, older.emplace_back(change.before ? &*change.before : nullptr));
    add_kernel_cells(row, newer.emplace_back(change.after ? &*change.after : nullptr));
    table.rows.push_back(std::move(row));
  }
  add_vendor_columns(table, older, "before_");
  add_vendor_columns(table, newer, "after_");
  return table;
}

Table csv_of_findings(const std::vector<analysis::Finding>& findings) {
  Table table{{{"name"},
               {"source"},
               {"arch"},
               {"metric"},
               {"before", Content::number},
               {"after", Content::number},
               {"cause"},
               {"commit"},
               {"author"},
               {"subject"},
               {"candidates"}}};
  for (const analysis::Finding& finding : findings) {
    const Commit commit = finding.attribution.commit.value_or(Commit{});
    table.rows.push_back(
        {analysis::parse_name(finding.current.symbol).readable, finding.current.source, finding.current.arch,
         std::string(name_of(finding.metric)), value_text(value_of(finding.before, finding.metric)),
         value_text(value_of(finding.after, finding.metric)), name_or_nothing(finding.attribution.cause.kind),
         commit.id, commit.author, commit.subject, join(finding.attribution.candidates.items(), " ")});
  }
  return table;
}

}  // namespace regblame::output
