#include "model/metrics.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

namespace regblame::inline model {
namespace {

template <class Predicate>
std::vector<Metric> metrics_where(Predicate holds) {
  std::vector<Metric> found;
  found.reserve(metric_table().size());
  for (std::size_t row = 0; row < metric_table().size(); ++row) {
    if (holds(metric_table()[row])) found.push_back(Metric{row});
  }
  return found;
}

}  // namespace

std::vector<MetricSpec>& metric_table() {
  static std::vector<MetricSpec> table{
      {.name = "registers",
       .title = "registers",
       .unit = "registers",
       .short_name = "registers",
       .is_compared = true,
       .identifies = true},
      {.name = "spill_bytes",
       .title = "spills",
       .unit = "bytes of spills",
       .is_in_json = false,
       .is_of_every_target = false,
       .sum_of = {metric::spill_store_bytes, metric::spill_load_bytes},
       .plus_if_known = {metric::callee_spill_bytes}},
      // With its callees' frames, where the compiler adds them up.
      {.name = "stack_bytes",
       .title = "stack",
       .unit = "bytes of stack",
       .short_name = "stack",
       .is_compared = true,
       .identifies = true},
      {.name = "spill_store_bytes", .short_name = "stores", .is_compared = true, .identifies = true},
      {.name = "spill_load_bytes", .short_name = "loads", .is_compared = true, .identifies = true},
      // Stores and loads of the functions that it calls.
      {.name = "callee_spill_bytes", .is_compared = true},
      {.name = "shared_bytes",
       .title = "shared",
       .unit = "bytes of shared memory",
       .short_name = "shared",
       .is_compared = true,
       .identifies = true},
      {.name = "constant_bytes", .identifies = true},
      {.name = "local_bytes"},
      {.name = "barriers", .identifies = true},
      // Its own frame.
      {.name = "frame_bytes", .is_in_json = false},
      // The threads of its __launch_bounds__.
      {.name = "launch_bound"},
      {.name = "spilled_registers",
       .title = "spilled",
       .unit = "spilled registers",
       .is_in_json = false,
       .is_of_every_target = false,
       .sum_of = {metric::vgpr_spills, metric::sgpr_spills}},
      {.name = "sgprs",
       .title = "SGPRs",
       .unit = "SGPRs",
       .is_compared = true,
       .identifies = true,
       .is_of_every_target = false},
      {.name = "agprs",
       .title = "AGPRs",
       .unit = "AGPRs",
       .is_compared = true,
       .identifies = true,
       .is_of_every_target = false},
      {.name = "vgpr_spills", .is_compared = true, .identifies = true, .is_of_every_target = false},
      {.name = "sgpr_spills", .is_compared = true, .identifies = true, .is_of_every_target = false},
      {.name = "wavefront_size", .identifies = true, .is_of_every_target = false},
      // 1 where it may call functions whose spills the compiler does not give.
      {.name = "may_call", .is_in_json = false, .is_of_every_target = false},
      // 1 where a block gets one compute unit, on a GPU that can give it a pair.
      {.name = "cu_mode", .is_in_json = false, .is_of_every_target = false},
      // The waves per SIMD that a log states.
      {.name = "stated_waves", .is_of_every_target = false},
  };
  return table;
}

const MetricSpec& spec_of(Metric id) {
  return metric_table().at(static_cast<std::size_t>(id));
}

std::string_view name_of(Metric id) {
  return spec_of(id).name;
}

std::optional<Metric> find_metric(std::string_view name) {
  const std::vector<Metric> found = metrics_where([&](const MetricSpec& spec) { return spec.name == name; });
  if (found.empty()) return std::nullopt;
  return found.front();
}

std::vector<Metric> stored_metrics() {
  return metrics_where([](const MetricSpec& spec) { return spec.sum_of.empty(); });
}

std::vector<Metric> metrics_with_short_names() {
  return metrics_where([](const MetricSpec& spec) { return !spec.short_name.empty(); });
}

std::vector<Metric> main_metrics() {
  return metrics_where([](const MetricSpec& spec) { return !spec.title.empty(); });
}

bool is_of_version_1(Metric id) {
  return std::ranges::count(version_1_metrics, id) > 0;
}

Metric parse_metric(std::string_view name) {
  const std::string typed = replace_all(lowercase(name), "-", "_");
  if (typed == "regs" || typed == "vgprs") return metric::registers;
  if (typed == "scratch") return metric::stack_bytes;
  if (typed == "lds") return metric::shared_bytes;
  Strings titles;
  for (const Metric metric : main_metrics()) {
    const MetricSpec& spec = spec_of(metric);
    if (typed == spec.name || typed + "_bytes" == spec.name || typed == spec.title) return metric;
    if (metric != metric::spilled_registers) titles.push_back(lowercase(spec.title));
  }
  const std::string last = titles.back();
  titles.pop_back();
  throw std::runtime_error(fmt::format("unknown metric '{}'; use {} or {}", name, join(titles, ", "), last));
}

}  // namespace regblame::model
