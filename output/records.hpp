#pragma once
// The product's values as JSON and as CSV fields.

#include "core/history/answers.hpp"
#include "core/occupancy.hpp"
#include "output/json.hpp"
#include "output/table.hpp"

namespace regblame::output {

/// With no `block`, that of its own launches.
Json json_of_kernel(const core::Kernel& kernel, std::optional<core::BlockSize> block = std::nullopt);
Json json_of_differences(const core::Cause& cause);
Json json_of_unmeasured(const core::Unmeasured& unit);
Json json_of_commit(const core::Commit& commit);
Json json_of_new_kernel(const core::NewKernel& added);
Json json_of_change(const core::Change& change, const core::BlockSize& block);
Json json_of_finding(const core::Finding& finding, const core::BlockSize& block);

/// Every member is null for an unknown architecture.
Json json_of_occupancy(const core::Kernel& kernel, const core::BlockSize& block);
Json json_of_occupancy_step(const core::Kernel& kernel, const core::OccupancyStep& step);

/// The contract's fields of a kernel, each title with `prefix` in front.
void add_kernel_columns(std::vector<Column>& columns, const std::string& prefix = {});
/// Empty cells for no kernel.
void add_kernel_cells(std::vector<Cell>& row, const core::Kernel* kernel);

/// At the end, the figures that only some vendors have, if any of `kernels` does. Those stand beside the rows.
void add_vendor_columns(Table& table, const std::vector<const core::Kernel*>& kernels, const std::string& prefix = {});
Table csv_of_kernels(const core::Kernels& kernels);
Table csv_of_changes(const std::vector<core::Change>& changes);

/// One row for each finding.
Table csv_of_findings(const std::vector<core::Finding>& findings);

}  // namespace regblame::output
