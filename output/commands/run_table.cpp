#include "output/commands/run_table.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/names/name.hpp"
#include "output/text/consequence.hpp"
#include "output/text/kernel_tables.hpp"
#include "output/text/wording.hpp"

namespace regblame::output {
namespace {

struct Row {
  Kernel kernel;  ///< on the run's architecture
  Launch launch;
  std::string remark;
};

/// With the compile's metrics where it is one of ours, and else the driver's.
Row row_for(const analysis::RunKernel& ran, const std::vector<const Kernel*>& namesakes, const std::string& arch) {
  std::vector<const Kernel*> fitting;
  std::ranges::copy_if(namesakes, std::back_inserter(fitting),
                       [&](const Kernel* kernel) { return could_have_run(*kernel, ran); });
  Row row;
  const Kernel* const own = analysis::kernel_for_gpu(fitting, arch);
  if (own != nullptr && own->stage == Stage::final) {
    row.kernel = *own;
  } else {
    row.kernel.symbol = ran.symbol;
    row.kernel[metric::registers] = ran.registers;
    row.kernel[metric::shared_bytes] = ran.shared_bytes;
  }
  if (own == nullptr)
    row.remark = analysis::kernel_for_gpu(namesakes, arch) != nullptr ? "not as last built" : "compiled by the driver";
  if (namesakes.empty()) row.remark = "not ours";
  row.kernel.arch = arch;
  return row;
}

std::vector<Cell> cells_of(const Row& row, double all_nanoseconds) {
  constexpr std::int64_t few_registers = 8;
  const Launch& launch = row.launch;
  const analysis::BlockSize block{launch.threads, analysis::BlockOrigin::run, launch.dynamic_shared_bytes};
  const auto nanoseconds = static_cast<double>(launch.nanoseconds);
  const MetricValue registers = row.kernel[metric::registers];
  std::vector<Cell> cells{name_of(row.kernel),
                          fmt::format("{:.1f}%", 100 * nanoseconds / all_nanoseconds),
                          std::to_string(launch.count),
                          duration_text(nanoseconds / static_cast<double>(launch.count)),
                          value_or_mark(registers),
                          std::to_string(row.kernel[metric::shared_bytes].value_or(0) + launch.dynamic_shared_bytes)};
  add_occupancy_cells(cells, row.kernel, block, Format::text);
  const auto occupancy = analysis::occupancy_of(row.kernel, block);
  cells.emplace_back(occupancy ? replace_all(occupancy->limiter, "_memory", "") : "?");

  Strings marks;
  if (const MetricValue spills = value_of(row.kernel, metric::spill_bytes); spills > 0)
    marks.push_back(fmt::format("spills {} bytes", *spills));
  const auto step = analysis::next_threshold(row.kernel, block);
  if (row.remark.empty() && step && registers <= step->registers + few_registers)
    marks.push_back(fmt::format("{} blocks at {} registers", step->resident, step->registers));
  cells.push_back(row.remark.empty() ? Cell(join(marks, "; "), Tone::worse) : Cell(row.remark, Tone::faint));
  return cells;
}

}  // namespace

void print_run(const analysis::Run& run, const Kernels& recorded, bool all) {
  constexpr std::size_t most_rows = 25;
  std::map<std::string, std::vector<const Kernel*>> by_signature;
  for (const Kernel& kernel : recorded) by_signature[analysis::parse_name(kernel.symbol).signature].push_back(&kernel);
  std::vector<Row> rows;
  std::size_t launches = 0;
  for (const analysis::RunKernel& ran : run.kernels) {
    Row row = row_for(ran, by_signature[analysis::parse_name(ran.symbol).signature], run.arch);
    for (const Launch& launch : ran.launches) {
      row.launch = launch;
      rows.push_back(row);
      launches += static_cast<std::size_t>(launch.count);
    }
  }
  sort_by_key_descending(rows, [](const Row& row) { return row.launch.nanoseconds; });

  const auto all_nanoseconds = static_cast<double>(std::max<std::int64_t>(nanoseconds_of(run), 1));
  say(fmt::format("{} on {} ({}): {} launch{}, {} of GPU time", count_of(run.kernels.size(), "kernel"),
                  run.gpu.empty() ? "an unknown GPU" : run.gpu, run.arch, launches, launches == 1 ? "" : "es",
                  duration_text(all_nanoseconds)),
      Tone::strong);
  Table table{{{"kernel", Content::name}}};
  for (const char* title : {"time", "launches", "each", "registers", "shared", "threads", "blocks/SM", "occupancy"})
    table.columns.push_back({title, Content::number});
  table.columns.insert(table.columns.end(), {{"limiter"}, {""}});
  double rest = 0;
  for (const Row& row : rows) {
    if (all || table.rows.size() < most_rows) {
      table.rows.push_back(cells_of(row, all_nanoseconds));
    } else {
      rest += static_cast<double>(row.launch.nanoseconds);
    }
  }
  print_table(table, Format::text);
  if (table.rows.size() < rows.size())
    say(fmt::format("{} more take {:.1f}%; --all lists them", rows.size() - table.rows.size(),
                    100 * rest / all_nanoseconds),
        Tone::faint);
}

}  // namespace regblame::output
