#include "engines/bisect/search.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/exchange/annotations.hpp"
#include "analysis/names/name.hpp"
#include "analysis/vocabulary.hpp"
#include "engines/bisect/bisect.hpp"
#include "engines/bisect/keeping.hpp"
#include "output/format/progress.hpp"
#include "output/text/findings.hpp"
#include "output/text/kernel_tables.hpp"
#include "replay/kernel_code.hpp"
#include "toolchains/recognition.hpp"

namespace regblame::engines {

using namespace output;

namespace {

constexpr std::size_t most_kernels = 8;
/// What a search with nothing recorded came to.
struct Attempt {
  std::vector<Bisection> results{};
  std::string problem{};
  bool ran_out = false;  ///< of compiles
};

/// What cuts a question short, such as the limit on compiles or a killed compiler, becomes the problem of its answer.
template <class Question>
BisectOutcome answer_to(Question question) {
  try {
    return question();
  } catch (const replay::OutOfCompiles& error) {
    return {.problem = error.what(), .ran_out = true};
  } catch (const std::runtime_error& error) {
    return {.problem = error.what()};
  }
}

class Search {
  struct Tools;

 public:
  Search(Session& session, const SearchRequest& request, replay::Version working)
      : session_(session),
        working_(std::move(working)),
        metric_(request.metric),
        pool_(session.project().root, session.project().trial_cache(),
              {.most = request.most_compiles, .announce = [this](std::size_t number, const std::string& what) {
                 progress_.show(fmt::format("compile {}: {}", number, what));
               }}) {}

  std::size_t compiles() const { return pool_.compiles(); }

  /// Sharpens what history says. Where recompiling cannot, that is the answer, with the reason.
  Bisection from_finding(const analysis::Finding& finding, const std::vector<analysis::Finding>& together) {
    const analysis::Attribution& known = finding.attribution;
    const bool has_no_source = known.cause.kind && known.cause.files.empty();
    Bisection fallback{
        .finding = finding, .lines = {}, .remarks = {"no source line changed, so there is none to name"}};
    if (has_no_source && known.cause.generated.items().empty()) return with_own_commands(std::move(fallback));
    Tools* const tools = tools_for(finding.after, known.bad, finding.before.source);
    if (tools == nullptr && !has_no_source)
      fallback.remarks = {
          "no command for this file was recorded on this machine; build it here once to find the lines"};
    if (tools == nullptr) return fallback;
    tools->tracker.add_files(known.cause.files);
    std::vector<ChangedKernel> companions;
    for (const analysis::Finding& other : together) {
      if (other.attribution.good == known.good && other.attribution.bad == known.bad)
        companions.push_back({other.before, other.after});
    }

    BisectOutcome outcome;
    if (!known.cause.generated.items().empty())
      outcome = answer_to([&] { return BisectOutcome{.found = tools->bisector.through_fetched(finding, companions)}; });
    if (!outcome.found && outcome.problem.empty()) {
      if (has_no_source) {
        fallback.remarks = {
            "only generated files differ, and only the build can make those; 'regblame backfill --command BUILD' finds "
            "the commit"};
        return fallback;
      }
      outcome = answer_to([&] { return tools->bisector.from_finding(finding, companions); });
    }

    if (outcome.found) {
      outcome.found->finding.current = finding.current;
      outcome.found->finding.attribution.change_key = known.change_key;
      return finished(std::move(*outcome.found), finding.after, tools->evaluator.unit());
    }
    if (!outcome.problem.empty()) {
      fallback.remarks = split(outcome.problem, "\n");
      return fallback;
    }
    fallback.remarks = {"with the same flags and toolchain at both ends nothing rises, so the source is not the cause"};
    return with_own_commands(without_source(std::move(fallback)));
  }

  /// Where history has more than one candidate for the commit that added a kernel, and compiles can tell.
  void narrow(analysis::NewKernel& added) {
    const analysis::Attribution& known = added.added_by;
    if (known.commit || known.candidates.items().empty() || known.cause.files.empty()) return;
    Tools* const tools = tools_for(added.kernel, known.bad, "");
    if (tools == nullptr) return;
    const BisectOutcome outcome =
        answer_to([&] { return BisectOutcome{.problem = tools->bisector.find_who_added(added)}; });
    if (!outcome.problem.empty()) note(outcome.problem);
  }

  /// Makes it known to blame, log and the page. A history that cannot be written takes nothing from the answer.
  void remember() {
    try {
      if (!annotations_.empty()) session_.ask(protocol::Annotate{session_.whole_scope(), annotations_});
    } catch (const std::runtime_error& error) {
      note(fmt::format("this answer is not remembered: {}", error.what()));
    }
  }

  /// With nothing recorded to go by. The first unit and architecture that show an increase are the answer.
  Attempt from_scratch(const std::string& pattern, const Range& range) {
    Attempt attempt;
    const BisectOutcome outcome = answer_to([&]() -> BisectOutcome {
      const std::vector<ReplayableUnit> units = units_at(range.to, pattern);
      if (units.empty()) session_.fail_unreplayable(pattern);
      for (const ReplayableUnit& unit : units) {
        std::set<std::string> architectures;
        for (const Kernel& kernel : unit.kernels) architectures.insert(kernel.arch);
        for (const std::string& arch : architectures) {
          const std::string problem = add_increases(attempt.results, tools_for(unit, arch, ""), pattern, range);
          if (!problem.empty() || !attempt.results.empty()) return {.problem = problem};
        }
      }
      return {};
    });
    if (outcome.problem.empty()) return attempt;
    return {.problem = outcome.problem, .ran_out = outcome.ran_out};
  }

 private:
  struct Tools {
    Tools(Search& search, const ReplayableUnit& unit, const std::string& arch, const std::string& former_source)
        : evaluator(search.pool_, unit, former_source),
          tracker(evaluator, arch, search.session_.budget().config.pairs),
          bisector({evaluator, tracker, search.metric_}, search.session_.git(), search.working_) {}

    replay::Evaluator evaluator;
    KernelTracker tracker;
    Bisector bisector;
  };

  /// Returns why it cannot go on, or nothing.
  std::string add_increases(std::vector<Bisection>& results, Tools& tools, const std::string& text,
                            const Range& range) {
    const analysis::Pattern pattern(text);
    replay::Evaluation newest = tools.bisector.evaluate(range.to);
    if (!newest.compiles()) return does_not_compile(range.to, newest);
    std::erase_if(newest.kernels, [&](const Kernel& kernel) { return !pattern.matches(kernel.symbol); });
    pattern.keep_named(newest.kernels, &Kernel::symbol);
    sort_worst_first(newest.kernels);
    const std::optional<std::string> good = range.from.empty() ? std::nullopt : std::optional(range.from);
    for (const Kernel& kernel : newest.kernels) {
      if (results.size() == most_kernels) break;
      BisectOutcome outcome = tools.bisector.from_kernel(kernel, good, range.to);
      if (!outcome.problem.empty()) return outcome.problem;
      if (!outcome.found) continue;
      results.push_back(finished(std::move(*outcome.found), kernel, tools.evaluator.unit()));
      record_commits(session_, tools.evaluator, kernel.arch, tools.bisector.commits(), results.back());
    }
    return {};
  }

  std::vector<ReplayableUnit> units_at(const std::string& commit, const std::string& pattern) {
    return session_.ask(protocol::Replayable{session_.scope(pattern), commit});
  }

  Tools& tools_for(const ReplayableUnit& unit, const std::string& arch, const std::string& former_source) {
    const std::string key = to_hex(unit.measurement.identity) + arch + former_source;
    return tools_.try_emplace(key, *this, unit, arch, former_source).first->second;
  }

  /// Null if the kernel's unit was never built on this machine.
  Tools* tools_for(const Kernel& kernel, const std::string& commit, const std::string& former_source) {
    for (const ReplayableUnit& unit : units_at(commit, kernel.symbol)) {
      if (unit.measurement.source == kernel.source && unit.variant == kernel.variant)
        return &tools_for(unit, kernel.arch, former_source);
    }
    return nullptr;
  }

  /// `asked` is the kernel as the search began with it.
  Bisection finished(Bisection result, const Kernel& asked, const ReplayableUnit& unit) {
    Kernel& after = result.finding.after;
    const Kernels today = asked.in_source.file.empty()
                              ? session_.ask(protocol::Show{session_.scope(asked.symbol), "", true}).kernels
                              : Kernels{};
    analysis::copy_launches(today, {&after, 1});
    analysis::copy_launches({asked}, {&after, 1});
    const bool is_undetermined = result.lines.verdict == analysis::HunkVerdict::undetermined;
    if (is_undetermined && pool_.compiles_left() == 0) result.remarks.emplace_back(replay::OutOfCompiles().what());
    if (std::optional<std::string> annotation = annotation_for(result, asked, unit))
      annotations_.push_back(std::move(*annotation));
    return result;
  }

  /// The unit as it was compiled for that kernel, if that compiler is still what it was.
  std::optional<ReplayableUnit> unit_as_built(const Kernel& kernel, const std::string& commit) {
    const auto units = session_.ask(protocol::Replayable{session_.scope(kernel.symbol), commit, kernel.measurement});
    if (units.empty()) return std::nullopt;
    const Invocation& compile = units.front().recipe.compiles.at(0);
    const std::string version = toolchains::version_of(toolchains::toolchain_named(compile.toolchain), compile.compiler,
                                                       toolchains::local_machine(compile.directory));
    return version == units.front().measurement.toolchain ? std::optional(units.front()) : std::nullopt;
  }

  /// For an increase by a flag or a toolchain: each side is compiled with its own command.
  Bisection with_own_commands(Bisection result) {
    const analysis::Finding& finding = result.finding;
    const analysis::Attribution& known = finding.attribution;
    const auto older = unit_as_built(finding.before, known.good);
    const auto newer = unit_as_built(finding.after, known.bad);
    if (!older || !newer || !known.cause.generated.items().empty()) return result;
    const auto code_in = [&](const ReplayableUnit& unit, const std::string& commit, const Kernel& kernel) {
      replay::Evaluator evaluator(pool_, unit);
      return replay::code_of(evaluator, commit.empty() ? working_ : replay::Version{commit}, {.arch = kernel.arch},
                             kernel);
    };
    auto before = code_in(*older, known.good, finding.before);
    auto after = before ? code_in(*newer, known.bad, finding.after) : std::nullopt;
    if (!after) return result;
    result.lines.why = analysis::why_of({.before = std::move(*before), .after = std::move(*after)}, false);
    return finished(result, finding.after, *newer);
  }

  /// The compiles have cleared the source changes, and with them the commits that made only those.
  static Bisection without_source(Bisection result) {
    analysis::Attribution& attribution = result.finding.attribution;
    analysis::Cause& cause = attribution.cause;
    if (!cause.kind) return result;
    cause = analysis::cause_without_source(cause);
    if (!cause.has_flags()) attribution.commit.reset();
    if (cause.kind == analysis::CauseKind::toolchain) analysis::set_candidates(attribution, {});
    return result;
  }

  Session& session_;
  replay::Version working_;

  Metric metric_;
  Progress progress_;
  replay::CompilePool pool_;
  std::map<std::string, Tools> tools_;
  Strings annotations_;
};

/// The increases between two revisions, as far as both are measured and differ in their sources alone.
std::vector<analysis::Finding> recorded_increases(Session& session, const SearchRequest& request) {
  std::vector<analysis::Finding> findings;
  const analysis::Comparison comparison = session.ask(protocol::Diff{session.scope(request.pattern), request.range});
  for (const analysis::Change& change : comparison.changes) {
    if (!change.before || !change.after || change.cause.kind != analysis::CauseKind::source) continue;
    const MetricValue before = analysis::value_for(*change.before, request.metric);
    if (!before || analysis::value_for(*change.after, request.metric) <= before) continue;
    analysis::Finding& finding = findings.emplace_back();
    finding.metric = analysis::metric_for(*change.after, request.metric);
    finding.before = *change.before;
    finding.after = finding.current = *change.after;
    finding.attribution.cause = change.cause;
    finding.attribution.good = request.range.from;
    finding.attribution.bad = request.range.to;
  }
  return findings;
}

/// The worst, and those of its unit and architecture.
void take_worst(Session& session, Search& search, std::vector<analysis::Finding> findings, SearchResult& outcome) {
  sort_worst_first(findings, session.block_sizes());
  std::vector<analysis::Finding> taken;
  for (const analysis::Finding& finding : findings) {
    const Kernel& worst = findings.front().after;
    if (finding.after.arch == worst.arch && finding.after.source == worst.source && taken.size() < most_kernels) {
      taken.push_back(finding);
    } else {
      outcome.left_out.push_back(finding);
    }
  }
  for (const analysis::Finding& finding : taken) outcome.results.push_back(search.from_finding(finding, taken));
}

/// Taken once, before any compile: the user may go on working meanwhile.
replay::Version working_version_for(Session& session, const std::string& pattern, const std::string& head) {
  Strings inputs;
  for (const auto& unit : session.ask(protocol::Replayable{session.scope(pattern)}))
    std::ranges::copy(unit.measurement.inputs.items(), std::back_inserter(inputs));
  std::ranges::sort(inputs);
  inputs.erase(std::ranges::unique(inputs).begin(), inputs.end());
  return replay::working_version(session.project().root, head, inputs);
}

}  // namespace

SearchResult search_for(Session& session, const SearchRequest& request, analysis::Blame blame) {
  const Range& range = request.range;
  const std::string head = session.git().commit("HEAD");
  SearchResult outcome;
  Search search(session, request,
                range.to.empty() ? working_version_for(session, request.pattern, head) : replay::Version{head});
  // In a range, its two ends decide, whatever was recorded in between.
  if (!range.from.empty()) take_worst(session, search, recorded_increases(session, request), outcome);
  const auto names_nobody = [](const Bisection& result) {
    return result.finding.attribution.candidates.items().empty() && !result.finding.attribution.uncommitted;
  };
  if (std::ranges::all_of(outcome.results, names_nobody)) outcome = {};
  std::erase_if(outcome.results, names_nobody);
  const bool is_only_new = blame.findings.empty() && blame.steady.empty() && !blame.added.empty() &&
                           std::ranges::all_of(blame.added, [](const analysis::NewKernel& added) {
                             return added.added_by.commit.has_value();
                           });
  if (outcome.results.empty() && !is_only_new && (!range.from.empty() || blame.findings.empty())) {
    Attempt attempt = search.from_scratch(request.pattern, range);
    const bool history_has_an_answer = !blame.findings.empty() || (!blame.added.empty() && !attempt.ran_out);
    if (!attempt.problem.empty() && !history_has_an_answer) throw std::runtime_error(attempt.problem);
    outcome.results = std::move(attempt.results);
  }
  if (outcome.results.empty()) take_worst(session, search, std::move(blame.findings), outcome);
  if (outcome.results.empty()) outcome.added = std::move(blame.added);
  for (analysis::NewKernel& added : std::span(outcome.added).first(std::min(outcome.added.size(), most_kernels)))
    search.narrow(added);
  search.remember();
  outcome.compiles = search.compiles();
  return outcome;
}

}  // namespace regblame::engines
