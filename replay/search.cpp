#include "replay/search.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/names/name.hpp"
#include "output/findings.hpp"
#include "output/progress.hpp"
#include "replay/bisect.hpp"

namespace regblame::replay {

using namespace output;

namespace {

constexpr std::size_t most_kernels = 8;
constexpr const char* starved =
    "the compiles ran out; go on with a higher --max-compiles, and those made so far are reused";

class Search {
 public:
  Search(Session& session, const SearchRequest& request, Version working)
      : session_(session), working_(std::move(working)), scratch_(session.project().root), metric_(request.metric) {
    allotment_.most = request.most_compiles;
    allotment_.announce = [this](const std::string& what) {
      progress_.show(fmt::format("compile {}: {}", allotment_.used, what));
    };
  }

  std::size_t compiles() const { return allotment_.used; }

  /// Sharpens what history says. Where recompiling cannot, that is the answer, with the reason.
  Bisection from_finding(const core::Finding& finding) {
    const core::Attribution& known = finding.attribution;
    Bisection fallback{finding, {}, {}};
    if (known.cause.kind && known.cause.files.empty()) {
      fallback.remarks = {"no source line changed, so there is none to name"};
      return fallback;
    }
    const auto units = units_at(known.bad, finding.after.symbol);
    const auto unit = std::ranges::find_if(units, [&](const core::ReplayableUnit& u) {
      return u.measurement.source == finding.after.source && u.variant == finding.after.variant;
    });
    fallback.remarks = {"no command for this file was recorded on this machine; build it here once to find the lines"};
    if (unit == units.end()) return fallback;
    try {
      auto result = bisector_for(*unit, finding.after.arch, finding.before.source)
                        .run(finding.after, metric_, known.good, known.bad, &finding.before);
      fallback.remarks = {
          "with the same flags and toolchain at both ends the figure does not rise, so the source is not the cause"};
      if (!result) return without_source(std::move(fallback));
      result->finding.current = finding.current;
      return finished(std::move(*result));
    } catch (const OutOfCompiles&) {
      fallback.remarks = {starved};
    } catch (const std::runtime_error& error) {
      fallback.remarks = core::split(error.what(), "\n");
    }
    return fallback;
  }

  /// With nothing recorded to go by. The first unit and architecture that show an increase are the answer.
  std::vector<Bisection> from_scratch(const std::string& text, const Range& range) {
    const core::Pattern pattern(text);
    std::vector<Bisection> results;
    const auto units = units_at(range.to, text);
    if (units.empty()) session_.fail_unreplayable(text);
    for (const core::ReplayableUnit& unit : units) {
      std::set<std::string> architectures;
      for (const core::Kernel& kernel : unit.kernels) architectures.insert(kernel.arch);
      for (const std::string& arch : architectures) {
        Bisector& bisector = bisector_for(unit, arch, "");
        core::Kernels kernels = bisector.kernels_at(range.to);
        sort_worst_first(kernels);
        for (const core::Kernel& kernel : kernels) {
          if (!pattern.matches(kernel.symbol) || results.size() == most_kernels) continue;
          auto result = bisector.run(kernel, metric_, range.from.empty() ? std::nullopt : std::optional(range.from),
                                     range.to, nullptr);
          if (result) results.push_back(finished(std::move(*result)));
        }
        if (!results.empty()) return results;
      }
    }
    return results;
  }

 private:
  struct Tools {
    Tools(Search& search, const core::ReplayableUnit& unit, const std::string& arch, const std::string& former_source)
        : compiler(unit, search.scratch_),
          trials(compiler, arch, former_source, search.session_.project().database.string() + ".trials",
                 search.allotment_),
          bisector(trials, search.session_.git(), search.working_, search.session_.budget().config.pairs) {}
    Compiler compiler;
    Trials trials;
    Bisector bisector;
  };

  std::vector<core::ReplayableUnit> units_at(const std::string& commit, const std::string& pattern) {
    return session_.ask(protocol::Replayable{session_.scope(pattern), commit});
  }

  Bisector& bisector_for(const core::ReplayableUnit& unit, const std::string& arch, const std::string& former_source) {
    return tools_
        .try_emplace(core::to_hex(unit.measurement.identity) + arch + former_source, *this, unit, arch, former_source)
        .first->second.bisector;
  }

  Bisection finished(Bisection result) const {
    if (result.lines.verdict == core::HunkVerdict::undetermined && allotment_.used == allotment_.most)
      result.remarks.emplace_back(starved);
    return result;
  }

  /// The compiles have cleared the source changes, and with them the commits that made only those.
  static Bisection without_source(Bisection result) {
    core::Attribution& attribution = result.finding.attribution;
    core::Cause& cause = attribution.cause;
    if (!cause.kind) return result;
    cause = core::cause_without_source(cause);
    if (!cause.has_flags()) attribution.commit.reset();
    if (cause.kind == core::CauseKind::toolchain) core::set_candidates(attribution, {});
    return result;
  }

  Session& session_;
  Version working_;
  Scratch scratch_;
  core::Metric metric_;
  Progress progress_;
  Allotment allotment_;
  std::map<std::string, Tools> tools_;
};

/// Taken once, before any compile: the user may go on working meanwhile.
Version working_version_for(Session& session, const std::string& pattern, const std::string& head) {
  core::Strings inputs;
  for (const auto& unit : session.ask(protocol::Replayable{session.scope(pattern)}))
    std::ranges::copy(unit.measurement.inputs.items(), std::back_inserter(inputs));
  std::ranges::sort(inputs);
  inputs.erase(std::ranges::unique(inputs).begin(), inputs.end());
  return working_version(session.project().root, head, inputs);
}

}  // namespace

SearchResult search_for(Session& session, const SearchRequest& request, core::Blame blame) {
  const Range& range = request.range;
  const std::string head = session.git().commit("HEAD");
  SearchResult outcome;
  Search search(session, request,
                range.to.empty() ? working_version_for(session, request.pattern, head) : Version{head});
  try {
    // In a range, its two ends decide, whatever was recorded in between.
    if (!range.from.empty() || blame.findings.empty()) outcome.results = search.from_scratch(request.pattern, range);
  } catch (const OutOfCompiles&) {
    if (blame.findings.empty()) throw std::runtime_error(starved);
  } catch (const std::runtime_error&) {
    if (blame.findings.empty() && blame.added.empty()) throw;
  }
  if (!outcome.results.empty()) blame.findings.clear();
  sort_worst_first(blame.findings);
  for (const core::Finding& finding : blame.findings) {
    const core::Kernel& worst = blame.findings[0].after;
    if (finding.after.arch == worst.arch && finding.after.source == worst.source &&
        outcome.results.size() < most_kernels) {
      outcome.results.push_back(search.from_finding(finding));
    } else {
      outcome.left_out.push_back(finding);
    }
  }
  outcome.compiles = search.compiles();
  return outcome;
}

}  // namespace regblame::replay
