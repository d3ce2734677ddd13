#pragma once
// The product's values as JSON and as CSV fields.

#include "analysis/history/answers.hpp"
#include "analysis/occupancy.hpp"
#include "output/format/json.hpp"
#include "output/format/table.hpp"

namespace regblame::output {

/// With no `block`, that of its own launches.
Json json_of_kernel(const Kernel& kernel, std::optional<analysis::BlockSize> block = std::nullopt);
Json json_of_differences(const analysis::Cause& cause);
Json json_of_unmeasured(const Unknown& unit);
Json json_of_commit(const Commit& commit);
Json json_of_new_kernel(const analysis::NewKernel& added);
Json json_of_change(const analysis::Change& change, const analysis::BlockSize& block);
Json json_of_finding(const analysis::Finding& finding, const analysis::BlockSize& block);

/// Every member is null for an unknown architecture.
Json json_of_occupancy(const Kernel& kernel, const analysis::BlockSize& block);
Json json_of_threshold(const Kernel& kernel, const OccupancyThreshold& step);

/// The contract's fields of a kernel, each title with `prefix` in front.
void add_kernel_columns(std::vector<Column>& columns, const std::string& prefix = {});
/// Empty cells for no kernel.
void add_kernel_cells(std::vector<Cell>& row, const Kernel* kernel);

/// At the end, the metrics that only some vendors have, if any of `kernels` does. Those stand beside the rows.
void add_vendor_columns(Table& table, const std::vector<const Kernel*>& kernels, const std::string& prefix = {});
Table csv_of_kernels(const Kernels& kernels);
Table csv_of_changes(const std::vector<analysis::Change>& changes);

/// One row for each finding.
Table csv_of_findings(const std::vector<analysis::Finding>& findings);

}  // namespace regblame::output
