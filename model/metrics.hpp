#pragma once
// The table of metrics. Storage, exports, comparison, budgets, tables, JSON and the page are all driven by it.

#include "model/text.hpp"

namespace regblame::inline model {

/// Empty where the compiler did not say. Unknown is not 0.
using MetricValue = std::optional<std::int64_t>;

/// A row of the table. It is never stored: a metric's name is.
enum class Metric : std::size_t {};

/// The rows that code reads or fills in itself.
namespace metric {
inline constexpr Metric registers{0};
inline constexpr Metric spill_bytes{1};
inline constexpr Metric stack_bytes{2};
inline constexpr Metric spill_store_bytes{3};
inline constexpr Metric spill_load_bytes{4};
inline constexpr Metric callee_spill_bytes{5};
inline constexpr Metric shared_bytes{6};
inline constexpr Metric constant_bytes{7};
inline constexpr Metric local_bytes{8};
inline constexpr Metric barriers{9};
inline constexpr Metric frame_bytes{10};
inline constexpr Metric launch_bound{11};
inline constexpr Metric spilled_registers{12};
inline constexpr Metric sgprs{13};
inline constexpr Metric agprs{14};
inline constexpr Metric vgpr_spills{15};
inline constexpr Metric sgpr_spills{16};
inline constexpr Metric wavefront_size{17};
inline constexpr Metric may_call{18};
inline constexpr Metric cu_mode{19};
inline constexpr Metric stated_waves{20};
}  // namespace metric

struct MetricSpec {
  std::string name;          ///< in the database, exports, JSON and regblame.toml
  std::string title{};       ///< of its column; only a main metric has one
  std::string unit{};        ///< what follows its number in a sentence
  std::string short_name{};  ///< its key in regblame.lock's "seen"; a metric that has one is in CSV too
  bool is_compared = false;  ///< a kernel has changed if this has
  bool identifies = false;   ///< it is part of a measurement's identity, and tells like kernels apart
  bool is_in_json = true;
  bool is_of_every_target = true;  ///< if not, a target that has it lists it in its vocabulary
  std::vector<Metric> sum_of{};    ///< a sum is not stored, and is unknown if one of these is
  std::vector<Metric> plus_if_known{};
};

/// Rows may be added only before any kernel is made or any database opened.
std::vector<MetricSpec>& metric_table();
const MetricSpec& spec_of(Metric id);
std::string_view name_of(Metric id);
std::optional<Metric> find_metric(std::string_view name);

/// All but the sums.
std::vector<Metric> stored_metrics();
std::vector<Metric> metrics_with_short_names();
/// Those that have a column in tables, and that budgets and blame can be asked about.
std::vector<Metric> main_metrics();

/// What version 1 of each format held, in its order.
inline constexpr Metric version_1_metrics[] = {
    metric::registers,    metric::stack_bytes,        metric::spill_store_bytes, metric::spill_load_bytes,
    metric::shared_bytes, metric::constant_bytes,     metric::local_bytes,       metric::barriers,
    metric::frame_bytes,  metric::callee_spill_bytes, metric::launch_bound};
bool is_of_version_1(Metric id);

/// Also takes the short forms, such as "spills". Throws on anything else.
Metric parse_metric(std::string_view name);

}  // namespace regblame::model
