#pragma once
// The table of figures. Storage, exports, comparison, budgets, tables, JSON and the page are all driven by it.

#include "model/text.hpp"

namespace regblame::inline model {

/// Empty where the compiler did not say. Unknown is not 0.
using Figure = std::optional<std::int64_t>;

/// A row of the table. It is never stored: a figure's name is.
enum class FigureId : std::size_t {};

/// A figure that has a column in tables, and that budgets and blame can be asked about.
using Metric = FigureId;

/// The rows that code reads or fills in itself.
namespace figure {
inline constexpr FigureId registers{0};
inline constexpr FigureId spill_bytes{1};
inline constexpr FigureId stack_bytes{2};
inline constexpr FigureId spill_store_bytes{3};
inline constexpr FigureId spill_load_bytes{4};
inline constexpr FigureId callee_spill_bytes{5};
inline constexpr FigureId shared_bytes{6};
inline constexpr FigureId constant_bytes{7};
inline constexpr FigureId local_bytes{8};
inline constexpr FigureId barriers{9};
inline constexpr FigureId frame_bytes{10};
inline constexpr FigureId launch_bound{11};
inline constexpr FigureId spilled_registers{12};
inline constexpr FigureId sgprs{13};
inline constexpr FigureId agprs{14};
inline constexpr FigureId vgpr_spills{15};
inline constexpr FigureId sgpr_spills{16};
inline constexpr FigureId wavefront_size{17};
inline constexpr FigureId may_call{18};
}  // namespace figure

struct FigureSpec {
  std::string name;          ///< in the database, exports, JSON and regblame.toml
  std::string title{};       ///< of its column; a figure that has one is a metric
  std::string unit{};        ///< what follows its number in a sentence
  std::string short_name{};  ///< its key in regblame.lock's "seen"; a figure that has one is in CSV too
  bool is_compared = false;  ///< a kernel has changed if this has
  bool identifies = false;   ///< it is part of a measurement's identity, and tells like kernels apart
  bool is_in_json = true;
  bool is_of_every_target = true;  ///< if not, a target that has it lists it in its vocabulary
  std::vector<FigureId> sum_of{};  ///< a sum is not stored, and is unknown if one of these is
  std::vector<FigureId> plus_if_known{};
};

/// Rows may be added only before any kernel is made or any database opened.
std::vector<FigureSpec>& figure_table();
const FigureSpec& spec_of(FigureId id);
std::string_view name_of(FigureId id);
std::optional<FigureId> find_figure(std::string_view name);

/// All but the sums.
std::vector<FigureId> stored_figures();
std::vector<FigureId> figures_with_short_names();
std::vector<Metric> metrics();

/// What version 1 of each format held, in its order.
inline constexpr FigureId version_1_figures[] = {
    figure::registers,    figure::stack_bytes,        figure::spill_store_bytes, figure::spill_load_bytes,
    figure::shared_bytes, figure::constant_bytes,     figure::local_bytes,       figure::barriers,
    figure::frame_bytes,  figure::callee_spill_bytes, figure::launch_bound};
bool is_of_version_1(FigureId id);

/// Also takes the short forms, such as "spills". Throws on anything else.
Metric parse_metric(std::string_view name);

}  // namespace regblame::inline model
