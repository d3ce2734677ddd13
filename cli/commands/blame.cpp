#include <fmt/core.h>

#include <map>

#include "analysis/names/name.hpp"
#include "cli/commands/commands.hpp"
#include "engines/builds/build_trees.hpp"
#include "output/commands/blame.hpp"
#include "output/text/findings.hpp"
#include "output/text/records.hpp"
#include "output/text/wording.hpp"

namespace regblame::cli {
Exit run_blame(Session& session, const BlameOptions& given) {
  BlameOptions options = given;
  // A shortened name has three dots, and no name has two.
  if (options.range.empty() && contains(options.pattern, "..") && !contains(options.pattern, "..."))
    std::swap(options.pattern, options.range);
  session.git();
  session.budget();
  session.require_source();
  analysis::Blame blame =
      session.ask(protocol::FindBlame{.scope = session.scope(options.pattern),
                                      .range = session.range(options.range),
                                      .metric = parse_metric(options.metric.empty() ? "registers" : options.metric),
                                      .with_other_metrics = options.metric.empty()});
  Session::require_history(blame.build);
  const bool matches_none =
      blame.findings.empty() && blame.steady.empty() && blame.added.empty() && blame.undecided == 0;
  if (matches_none && !(options.pattern + session.options().arch).empty()) session.fail_unmatched(options.pattern);
  sort_worst_first(blame.findings, session.block_sizes());
  sort_worst_first(blame.other_findings, session.block_sizes());
  print_blame(blame, options.format, session.block_sizes(), options.pattern.empty());
  return fine;
}

}  // namespace regblame::cli
