#include "engines/bisect/keeping.hpp"

#include "analysis/exchange/annotations.hpp"
#include "analysis/names/name.hpp"
#include "output/format/terminal.hpp"
#include "replay/record.hpp"

namespace regblame::engines {

std::optional<std::string> annotation_for(const analysis::Bisection& result, const Kernel& asked,
                                          const ReplayableUnit& unit) {
  const analysis::Finding& finding = result.finding;
  const analysis::Attribution& attribution = finding.attribution;
  const bool is_undetermined = result.lines.verdict == analysis::HunkVerdict::undetermined;
  if (is_undetermined && !attribution.commit && !result.lines.why.is_known()) return std::nullopt;
  return analysis::annotation_of(
      {.change_key = attribution.change_key,
       .flags_and_toolchain = analysis::flags_and_toolchain_of(unit.measurement),
       .commit = attribution.commit.value_or(Commit{}).id,
       .merged_in = attribution.commit ? attribution.merged_in.value_or(Commit{}).id : "",
       .source = asked.source,
       .arch = asked.arch,
       .signatures = {analysis::parse_name(finding.after.symbol).signature,
                      analysis::parse_name(asked.symbol).signature},
       .metric = std::string(name_of(finding.metric)),
       .before = value_of(finding.before, finding.metric).value_or(0),
       .after = value_of(finding.after, finding.metric).value_or(0),
       .all_metrics = analysis::metrics_of_change(finding.before, finding.after),
       .lines = is_undetermined ? analysis::HunkResult{.why = result.lines.why} : result.lines,
       .upstream = result.upstream});
}

void record_commits(Session& session, replay::Evaluator& evaluator, const std::string& arch, Strings commits,
                    const analysis::Bisection& result) {
  const ReplayableUnit& unit = evaluator.unit();
  protocol::Scope scope = session.scope();
  scope.arch.clear();
  scope.source.clear();
  replay::Variation variation{.arch = arch};
  if (evaluator.meaning().architectures.size() > 1) {
    variation = {};
    commits = {result.finding.attribution.good, result.finding.attribution.bad};
  }
  try {
    for (const std::string& commit : commits) {
      if (commit.empty() || std::ranges::count(session.ask(protocol::Show{scope, commit}).kernels,
                                               unit.measurement.source, &Kernel::source) > 0)
        continue;
      const replay::Evaluation evaluation = evaluator.evaluate({commit}, variation, "every architecture");
      const bool is_of_this_source = std::ranges::count(evaluation.trial.files, unit.measurement.source) > 0;
      if (evaluation.compiles() && is_of_this_source)
        session.ask(protocol::AddReplay{scope, replay::record_of_replay(unit, commit, evaluation)});
    }
  } catch (const replay::OutOfCompiles&) {
    return;
  } catch (const std::runtime_error& error) {
    output::note(std::string("the commits that were compiled are not recorded: ") + error.what());
  }
}

}  // namespace regblame::engines
