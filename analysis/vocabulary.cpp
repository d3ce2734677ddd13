#include "analysis/vocabulary.hpp"

#include <algorithm>

#include "model/target.hpp"
#include "targets/registry.hpp"

namespace regblame::analysis {

const Vocabulary& vocabulary_of(const Kernel& kernel) {
  return targets::target_of(kernel).vocabulary();
}

bool has_metric(const Kernel& kernel, Metric id) {
  return spec_of(id).is_of_every_target || std::ranges::count(vocabulary_of(kernel).own_metrics, id) > 0;
}

std::vector<Metric> metrics_of(const Kernel& kernel) {
  std::vector<Metric> own = main_metrics();
  std::erase_if(own, [&](Metric metric) { return !has_metric(kernel, metric); });
  // Spills stand beside the registers, whichever row of the table they are.
  const auto spills = std::ranges::find(own, vocabulary_of(kernel).spills);
  std::rotate(own.begin() + 1, spills, spills + 1);
  return own;
}

const std::string& title_of(const Kernel& kernel, Metric metric) {
  const auto& terms = vocabulary_of(kernel).terms;
  return terms.contains(metric) ? terms.at(metric).title : spec_of(metric).title;
}

const std::string& unit_of(const Kernel& kernel, Metric metric) {
  const auto& terms = vocabulary_of(kernel).terms;
  return terms.contains(metric) ? terms.at(metric).unit : spec_of(metric).unit;
}

std::string occupancy_key(const Kernel& kernel) {
  const Vocabulary& words = vocabulary_of(kernel);
  return words.resident + "s_per_" + lowercase(words.holder);
}

Metric metric_for(const Kernel& kernel, Metric asked) {
  return asked == metric::spill_bytes ? vocabulary_of(kernel).spills : asked;
}

MetricValue value_for(const Kernel& kernel, Metric asked) {
  return value_of(kernel, metric_for(kernel, asked));
}

MetricValue spills_of(const Kernel& kernel) {
  return value_for(kernel, metric::spill_bytes);
}

bool may_hide_spills(const Kernel& kernel) {
  return kernel[metric::may_call] == 1 && kernel[metric::stack_bytes] != 0;
}

}  // namespace regblame::analysis
