#include "analysis/history/proven.hpp"

#include <algorithm>
#include <set>

#include "analysis/history/answers.hpp"
#include "analysis/names/name.hpp"
#include "model/text.hpp"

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

bool lines_hold(const Proven& proven, const std::function<std::optional<std::string>(const std::string& path)>& read) {
  const auto is_there = [&](const Hunk& hunk) {
    const std::string text = read(hunk.file).value_or("");
    const bool only_deletes = !contains("\n" + hunk.patch, "\n+");
    std::set<std::string> lines;
    for (const std::string_view line : lines_of(text)) lines.insert(plain_line(line));
    const auto is_in_file = [&](std::string_view line) {
      return (!only_deletes && !line.starts_with('+')) || lines.contains(plain_line(line.substr(1)));
    };
    return std::ranges::all_of(lines_of(hunk.patch), is_in_file) != only_deletes;
  };
  return proven.upstream || (!proven.lines.hunks.empty() && std::ranges::all_of(proven.lines.hunks, is_there));
}

void add_proven(Attribution& attribution, const Kernel& before, const Kernel& after, std::optional<Metric> metric,
                const std::vector<Proven>& all, const HoldsAt& holds) {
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

    // What was proved on another branch may have been undone on this one.
    const bool is_of_this_range =
        proven->change_key == attribution.change_key || attribution.candidates.items().size() == 1;
    if (!is_of_this_range && !holds(*proven, attribution.bad)) continue;
    attribution.proven.push_back(*proven);
    const bool is_the_same_change =
        metric ? value_of(before, *own) == proven->before : metrics_of_change(before, after) == proven->all_metrics;
    if (is_of_a_candidate && is_the_same_change) name_commit(attribution, *proven);
  }
}

}  // namespace regblame::analysis
