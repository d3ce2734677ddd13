#include "analysis/history/proven.hpp"

#include <algorithm>

#include "analysis/history/answers.hpp"
#include "analysis/names/name.hpp"

namespace regblame::analysis {
namespace {

bool is_among_candidates(const Proven& proven, const Attribution& attribution) {
  const Strings& candidates = attribution.candidates.items();
  return std::ranges::count(candidates, proven.commit) + std::ranges::count(candidates, proven.merged_in) > 0;
}

void name_commit(Attribution& attribution, const Proven& proven) {
  attribution.commit = Commit{.id = proven.commit};
  if (!proven.merged_in.empty() && !attribution.merged_in) attribution.merged_in = Commit{.id = proven.merged_in};
  attribution.uncommitted = false;
  attribution.local_setting = false;
  set_candidates(attribution, {proven.commit});
}

}  // namespace

Digest flags_and_toolchain_of(const Measurement& m) {
  return TextList({to_hex(m.flags.digest()), m.toolchain}).digest();
}

std::string metrics_of_change(const Kernel& before, const Kernel& after) {
  std::string key;
  for (const Metric metric : main_metrics()) {
    const MetricValue from = value_of(before, metric);
    const MetricValue to = value_of(after, metric);
    if (from && to) key += spec_of(metric).name + " " + std::to_string(*from) + " " + std::to_string(*to) + " ";
  }
  return key;
}

void add_proven(Attribution& attribution, const Kernel& before, const Kernel& after, std::optional<Metric> metric,
                const std::vector<Proven>& all) {
  for (auto proven = all.rbegin(); proven != all.rend(); ++proven) {
    if (proven->arch != after.arch || proven->source != after.source ||
        proven->flags_and_toolchain != attribution.flags_and_toolchain)
      continue;
    const std::optional<Metric> own = find_metric(proven->metric);
    if (!own || (metric && own != metric) || value_of(after, *own) != proven->after) continue;
    const bool is_of_a_candidate = is_among_candidates(*proven, attribution);
    if (!is_of_a_candidate && (proven->change_key != attribution.change_key || attribution.change_key == Digest{}))
      continue;
    if (std::ranges::count(proven->signatures, parse_name(after.symbol).signature) == 0) continue;
    if (std::ranges::count(attribution.proven, proven->metric, &Proven::metric) > 0) continue;

    attribution.proven.push_back(*proven);
    const bool is_the_same_change =
        metric ? value_of(before, *own) == proven->before : metrics_of_change(before, after) == proven->all_metrics;
    if (is_of_a_candidate && is_the_same_change) name_commit(attribution, *proven);
  }
}

}  // namespace regblame::analysis
