#include "output/commands/blame.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/names/name.hpp"
#include "analysis/names/shortening.hpp"
#include "output/text/diagnostics.hpp"
#include "output/text/findings.hpp"
#include "output/text/hunks.hpp"
#include "output/text/records.hpp"
#include "output/text/wording.hpp"

namespace regblame::output {
namespace {

void print_proven(const analysis::Proven& proven, Format format) {
  if (proven.upstream) print_remark("  " + sentence_on(*proven.upstream), format, Tone::caution);
  if (proven.lines.hunks.empty()) return print_why(proven.lines.why, format);
  const std::string commit = proven.commit.empty() ? "" : " in " + short_id(proven.commit);
  print_remark(fmt::format("  bisect found the cause of {} -> {}{}:", proven.before, proven.after, commit), format);
  print_hunks(proven.lines, format);
}

Kernel heaviest_of(Kernels kernels) {
  sort_worst_first(kernels);
  return kernels.at(0);
}

/// Instances of a template that rose at the same change share one entry, and each keeps a line of its own.
void print_findings(const analysis::Blame& blame, Format format, const BlockSizes& block_size, bool folds) {
  const auto step_of = [](const analysis::Finding& finding) {
    return analysis::parse_name(finding.current.symbol).base + std::string(name_of(finding.metric)) +
           finding.after.arch + finding.after.source + join(attribution_lines(finding.attribution), "") +
           analysis::lambda_in(name_of(finding.current)) +
           (finding.attribution.proven.empty() ? "" : sentence_on(finding.attribution.proven.front()));
  };
  std::map<std::string, std::vector<const analysis::Finding*>> steps;
  const auto does_harm = [&](const analysis::Finding& finding) {
    return weight_of(finding.before, finding.after, block_size).first != analysis::Harm::none;
  };
  auto count =
      static_cast<std::size_t>(std::ranges::partition_point(blame.findings, does_harm) - blame.findings.begin());
  if (count == 0 || !folds)
    count = std::min(folds ? most_harmless_shown : blame.findings.size(), blame.findings.size());
  const std::span<const analysis::Finding> in_full = std::span(blame.findings).first(count);
  for (const analysis::Finding& finding : in_full) steps[step_of(finding)].push_back(&finding);
  BriefNames names;
  for (const analysis::Finding& finding : blame.findings) names.add(finding.current);
  for (const analysis::NewKernel& added : blame.added) names.add(added.kernel);
  for (const Kernel& kernel : blame.steady) names.add(kernel);
  Kernels shown;
  for (const analysis::Finding& finding : in_full) {
    shown.insert(shown.end(), {finding.before, finding.after});
    const auto& together = steps[step_of(finding)];
    if (together[0] != &finding) continue;
    print_finding(finding, names.of(finding.current), block_size(finding.after, &finding.before), format);
    for (const std::string& line : cause_lines(finding.attribution.cause)) print_remark("  " + line, format);
    for (const analysis::Proven& proven : finding.attribution.proven) print_proven(proven, format);
    for (std::size_t at = 1; at < together.size(); ++at)
      print_remark("  also " + headline_of(*together[at], names.of(together[at]->current)), format);
    say("");
  }
  Strings harmless;
  for (const analysis::Finding& finding : std::span(blame.findings).subspan(count))
    harmless.push_back(fmt::format("{} {}", names.of(finding.current),
                                   change_cell(&finding.before, &finding.after, finding.metric).text));
  if (!harmless.empty())
    print_remark(harmless_line(harmless) + "; \"regblame blame '*'\" lists them", format, Tone::faint);
  constexpr std::size_t most_new = 10;
  for (const analysis::NewKernel& added : std::span(blame.added).first(std::min(blame.added.size(), most_new)))
    print_new_kernel(added, names.of(added.kernel), format);
  for (const std::string& line : caveat_legend(shown)) print_remark(line, format, Tone::faint);
  std::set<Strings> risen;
  for (const analysis::Finding& finding : blame.findings) risen.insert(key_of(finding.current));
  std::string summary =
      risen.empty() ? "No increase in the measured commits" : count_of(risen.size(), "kernel") + " rose";
  if (!risen.empty() && !blame.steady.empty()) summary += fmt::format(", and {} did not", blame.steady.size());
  if (!blame.added.empty()) summary += fmt::format("; {} new", blame.added.size());
  if (blame.undecided > 0) summary += fmt::format("; cannot tell for {} more", blame.undecided);
  summary += fmt::format(" (build '{}')", blame.build);
  const auto open = std::ranges::find_if(blame.findings, [](const analysis::Finding& finding) {
    const std::vector<analysis::Proven>& proven = finding.attribution.proven;
    return !finding.attribution.cause.files.empty() && (proven.empty() || proven.front().lines.hunks.empty());
  });
  if (open != blame.findings.end()) {
    const analysis::Finding& worst = *open;
    summary += fmt::format("\nfind the lines: regblame bisect {}{}", shell_word(names.of(worst.current)),
                           worst.metric == metric::registers ? "" : fmt::format(" --metric {}", name_of(worst.metric)));
  }
  if (blame.findings.empty() && !blame.steady.empty())
    summary += "\nto search the commits that were not measured:   regblame bisect " +
               shell_word(names.of(heaviest_of(blame.steady)));
  for (const std::string& line : split(summary, "\n")) print_remark(line, format, Tone::faint);
}

/// The increases of spills and stack go among those of registers, but for any that another's line tells of.
analysis::Blame with_other_findings(analysis::Blame blame, const BlockSizes& block_size) {
  const auto change_of = [](const analysis::Finding& finding) {
    return std::pair(key_of(finding.current), finding.after.measurement);
  };
  std::set<std::pair<Strings, Digest>> told;
  for (const analysis::Finding& finding : blame.findings) told.insert(change_of(finding));
  std::set<Strings> risen;
  std::ranges::stable_partition(blame.other_findings,
                                [](const analysis::Finding& finding) { return finding.metric != metric::stack_bytes; });
  for (const analysis::Finding& finding : blame.other_findings) {
    risen.insert(key_of(finding.current));
    if (told.insert(change_of(finding)).second) blame.findings.push_back(finding);
  }
  std::erase_if(blame.steady, [&](const Kernel& kernel) { return risen.contains(key_of(kernel)); });
  sort_worst_first(blame.findings, block_size);
  return blame;
}

void print_no_history(const analysis::Blame& blame, Format format) {
  Kernels kernels = blame.steady;
  for (const analysis::NewKernel& added : blame.added) kernels.push_back(added.kernel);
  BriefNames names;
  for (const Kernel& kernel : kernels) names.add(kernel);
  print_remark(fmt::format("No history yet: one version of {} is measured, in build '{}'.",
                           count_of(kernels.size(), "kernel"), blame.build),
               format);
  print_remark("To search a kernel's commits: regblame bisect " + shell_word(names.of(heaviest_of(kernels))), format);
}

}  // namespace

void print_blame(const analysis::Blame& blame, Format format, const BlockSizes& block_size, bool folds) {
  if (format == Format::json) {
    print_json(
        {{"build", blame.build},
         {"findings", long_list()},
         {"other_findings", Json::list(blame.other_findings,
                                       [&](const analysis::Finding& finding) {
                                         return json_of_finding(finding, block_size(finding.after, &finding.before));
                                       })},
         {"new", Json::list(blame.added, json_of_new_kernel)},
         {"unmeasured", Json::list(blame.unmeasured, json_of_unmeasured)}},
        blame.findings.size(), [&](std::size_t at) {
          return json_of_finding(blame.findings[at], block_size(blame.findings[at].after, &blame.findings[at].before));
        });
    return;
  }
  if (format == Format::csv) {
    // Row by row, since each may name thousands of commits.
    const std::string titles = as_csv(csv_of_findings({}));
    fmt::print("{}", titles);
    for (const analysis::Finding& finding : blame.findings)
      fmt::print("{}", as_csv(csv_of_findings({finding})).substr(titles.size()));
  } else if (folds && !blame.has_history && blame.steady.size() + blame.added.size() > 0) {
    print_no_history(blame, format);
  } else if (blame.other_findings.empty()) {
    print_findings(blame, format, block_size, folds);
  } else {
    print_findings(with_other_findings(blame, block_size), format, block_size, folds);
  }
  print_unmeasured(blame.unmeasured, " now", format);
}

}  // namespace regblame::output
