#include "output/text/findings.hpp"

#include <algorithm>

#include "output/text/diagnostics.hpp"
#include "output/text/wording.hpp"

namespace regblame::output {

bool is_undone(const analysis::Finding& finding) {
  const MetricValue now = value_of(finding.current, finding.metric);
  return now && now <= value_of(finding.before, finding.metric);
}

void sort_worst_first(std::vector<analysis::Finding>& findings, const BlockSizes& block_size) {
  sort_by_key_descending(findings, [&](const analysis::Finding& finding) {
    const std::int64_t after = value_of(finding.after, finding.metric).value_or(0);
    const auto weight = weight_of(finding.before, finding.after, block_size);
    return std::tuple(weight.first != analysis::Harm::none, !is_undone(finding), weight,
                      after - value_of(finding.before, finding.metric).value_or(0), after);
  });
}

void print_finding(const analysis::Finding& finding, const std::string& name, const analysis::BlockSize& block,
                   Format format) {
  const bool may_cost_occupancy =
      finding.metric == metric::registers || finding.metric == metric::sgprs || finding.metric == metric::shared_bytes;
  const bool has_consequence = may_cost_occupancy && changes_occupancy(finding.before, finding.after, block);
  print_remark(headline_of(finding, name) + (may_cost_occupancy && !has_consequence ? ", same occupancy" : ""), format,
               Tone::strong);
  if (has_consequence) print_remark("  " + consequence(&finding.before, finding.after, block), format);
  if (const std::string timing = timing_of(&finding.before, finding.after); !timing.empty())
    print_remark("  " + timing, format);
  for (const std::string& line : attribution_lines(finding.attribution))
    print_remark("  " + line, format, Tone::caution);
  if (const std::string was = former_name(finding.before, finding.after, finding.match); !was.empty())
    print_remark("  " + was, format);
}

}  // namespace regblame::output
