#include <fmt/core.h>

#include <algorithm>

#include "analysis/names/name.hpp"
#include "cli/commands/commands.hpp"
#include "engines/bisect/search.hpp"
#include "output/commands/bisection.hpp"
#include "output/text/findings.hpp"
#include "output/text/reading.hpp"
#include "output/text/records.hpp"
#include "output/text/wording.hpp"

namespace regblame::cli {
Exit run_bisect(Session& session, const BisectOptions& options) {
  session.git().commit("HEAD");
  session.budget();
  const Range range = session.range(options.range);
  Metric metric = parse_metric(options.metric.empty() ? "registers" : options.metric);
  const auto blame_for = [&](Metric asked, bool with_other_metrics) {
    return session.ask(protocol::FindBlame{.scope = session.scope(options.pattern),
                                           .range = range,
                                           .metric = asked,
                                           .with_other_metrics = with_other_metrics});
  };
  analysis::Blame blame = blame_for(metric, options.metric.empty());
  Session::require_history(blame.build);
  const std::string build = blame.build;
  // Where registers did not rise, or fell again, it follows what did rise.
  const bool is_past =
      std::ranges::all_of(blame.findings, is_undone) && !std::ranges::all_of(blame.other_findings, is_undone);
  if (is_past || (blame.findings.empty() && !blame.other_findings.empty())) {
    if (is_past) std::erase_if(blame.other_findings, is_undone);
    sort_worst_first(blame.other_findings, session.block_sizes());
    metric = blame.other_findings.front().metric;
    blame = blame_for(metric, false);
  }
  const auto most_compiles = static_cast<std::size_t>(options.max_compiles);
  const Kernels steady = blame.steady;
  SearchResult outcome = search_for(session, {options.pattern, range, metric, most_compiles}, std::move(blame));
  for (const Metric other : {metric::spill_bytes, metric::stack_bytes}) {
    const bool has_any =
        std::ranges::any_of(steady, [&](const Kernel& kernel) { return analysis::value_for(kernel, other) > 0; });
    if (!options.metric.empty() || !outcome.results.empty() || !outcome.added.empty() || !has_any) continue;
    const std::size_t spent = outcome.compiles;
    outcome = search_for(session, {options.pattern, range, other, most_compiles - spent}, blame_for(other, false));
    outcome.compiles += spent;
  }
  const auto block_of = [&](const analysis::Bisection& result) {
    return session.block_size(result.finding.after, &result.finding.before);
  };
  if (options.format == Format::json) {
    print_json(
        {{"build", build},
         {"compiles", outcome.compiles},
         {"findings",
          Json::list(outcome.results,
                     [&](const analysis::Bisection& result) { return json_of_bisection(result, block_of(result)); })},
         {"new", Json::list(outcome.added,
                            [&](const analysis::NewKernel& added) {
                              return json_of_new_kernel(added).add(
                                  {{"notes", Json::list(read_out(added.kernel, session.block_size(added.kernel)))}});
                            })},
         {"not_bisected", Json::list(outcome.left_out, [&](const analysis::Finding& finding) {
            return json_of_finding(finding, session.block_size(finding.after, &finding.before));
          })}});
    return fine;
  }
  if (options.format == Format::csv) {
    print_table(csv_of_bisections(outcome.results), options.format);
    return fine;
  }
  BriefNames names;
  for (const analysis::Bisection& result : outcome.results) names.add(result.finding.current);
  for (const analysis::Finding& finding : outcome.left_out) names.add(finding.current);
  for (const analysis::NewKernel& added : outcome.added) names.add(added.kernel);
  for (const analysis::Bisection& result : outcome.results) {
    print_bisection(result, names.of(result.finding.current), block_of(result), options.format);
    say("");
  }
  for (const analysis::NewKernel& added : outcome.added)
    print_new_kernel(added, names.of(added.kernel), options.format);
  if (!outcome.added.empty() && range.to.empty() && options.format == Format::text) {
    ExplainOptions explained;
    explained.pattern = outcome.added.front().kernel.symbol;
    say("");
    run_explain(session, explained);
  }
  if (outcome.results.empty() && outcome.added.empty())
    print_remark(fmt::format("recompiling shows no increase in {} for '{}'", name_of(metric), options.pattern),
                 options.format);
  if (!outcome.left_out.empty()) {
    print_remark(fmt::format("{} more rose, such as {}; narrow the pattern or give --arch", outcome.left_out.size(),
                             headline_of(outcome.left_out[0], names.of(outcome.left_out[0].current))),
                 options.format);
  }
  print_remark(fmt::format("{} (build '{}')", count_of(outcome.compiles, "compile"), build), options.format,
               Tone::faint);
  if (!outcome.results.empty() &&
      outcome.results.front().lines.why.otherwise.find("nothing to fix") == std::string::npos)
    print_remark("find a cure: regblame tune " + shell_word(names.of(outcome.results.front().finding.current)),
                 options.format, Tone::faint);
  return fine;
}

}  // namespace regblame::cli
