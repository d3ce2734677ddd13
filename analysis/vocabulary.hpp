#pragma once
// Which metrics a kernel's vendor has, and what it calls them.

#include "model/vocabulary.hpp"

namespace regblame::analysis {

const Vocabulary& vocabulary_of(const Kernel& kernel);
bool has_metric(const Kernel& kernel, Metric id);
std::vector<Metric> metrics_of(const Kernel& kernel);
const std::string& title_of(const Kernel& kernel, Metric metric);
const std::string& unit_of(const Kernel& kernel, Metric metric);
/// "blocks_per_sm"
std::string occupancy_key(const Kernel& kernel);

/// The metric as it is, except that a question about spills is one about those that this kernel has.
Metric metric_for(const Kernel& kernel, Metric asked);
MetricValue value_for(const Kernel& kernel, Metric asked);
/// In its vendor's unit.
MetricValue spills_of(const Kernel& kernel);

/// Whether its stack may hold spills of its callees that no metric counts.
bool may_hide_spills(const Kernel& kernel);

}  // namespace regblame::analysis
