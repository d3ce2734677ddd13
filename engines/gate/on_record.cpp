// The sides of a pull request with no command: what was recorded here, and the base's changed units compiled with the
// head's commands.

#include <algorithm>
#include <mutex>

#include "engines/gate/sides.hpp"
#include "output/format/progress.hpp"
#include "replay/record.hpp"
#include "system/workers.hpp"

namespace regblame::engines {
namespace {

using UnitsOfOneCompile = std::vector<const ReplayableUnit*>;

/// The units of one device link are measured together.
std::vector<UnitsOfOneCompile> by_link(const std::vector<ReplayableUnit>& units) {
  std::map<Digest, UnitsOfOneCompile> groups;
  for (const ReplayableUnit& unit : units) {
    Digest key = TextList(unit.recipe.link_flags.value_or(Strings{})).digest();
    for (const Invocation& compile : unit.recipe.compiles) key += digest_of(compile.source + join(compile.flags, "\n"));
    groups[key].push_back(&unit);
  }
  std::vector<UnitsOfOneCompile> found;
  for (auto& [key, group] : groups) found.push_back(std::move(group));
  return found;
}

/// The kernels that a link gave one of its units.
const Kernels& linked_kernels_of(const ReplayableUnit& unit, const Recipe& link, const Trial& trial) {
  const Invocation& own = unit.recipe.compiles.front();
  const auto is_own = [&](const Invocation& linked) {
    return linked.source == own.source && linked.flags == own.flags;
  };
  return trial.linked.at(static_cast<std::size_t>(std::ranges::find_if(link.compiles, is_own) - link.compiles.begin()));
}

/// Records what compiles, and returns the errors of the rest, by source.
std::map<std::string, std::string> compile_base(Session& session, const SidesRequest& request,
                                                const std::vector<ReplayableUnit>& units, output::Coverage& coverage) {
  const std::vector<UnitsOfOneCompile> groups = by_link(units);
  const std::string& base = request.range.from;
  replay::CompilePool pool(session.project().root);
  std::map<std::string, std::string> errors;
  std::mutex mutex;
  std::size_t done = 0;
  output::Progress progress;
  system::run_jobs(groups.size(), request.jobs, [&](std::size_t number) {
    const ReplayableUnit& first = *groups[number].front();
    replay::Evaluation evaluation =
        evaluate_base(pool, first, base, {.uses_compiler_cache = true, .with_linked_units = true});
    Trial& trial = evaluation.trial;
    const std::scoped_lock lock(mutex);
    coverage.compiles += first.recipe.compiles.size();
    for (const ReplayableUnit* unit : groups[number]) {
      if (!evaluation.compiles()) {
        errors[unit->measurement.source] =
            "it does not compile there with today's command: " + replay::first_error(trial.errors);
        continue;
      }
      if (unit != &first && first.recipe.link_flags) trial.kernels = linked_kernels_of(*unit, first.recipe, trial);
      session.ask(protocol::AddReplay{session.scope(), replay::record_of_replay(*unit, base, evaluation)});
    }
    progress.show(++done, groups.size(), first.measurement.source + " in the base");
  });
  return errors;
}

}  // namespace

Sides sides_on_record(Session& session, const SidesRequest& request) {
  const protocol::FindRecordedSides question{session.scope(), request.range};
  analysis::RecordedSides recorded = session.ask(question);
  Sides sides;
  sides.coverage.method = output::Method::recorded;
  std::erase_if(recorded.to_compile,
                [&](const ReplayableUnit& unit) { return !request.covers(unit.measurement.source); });
  if (recorded.lends_commands && request.is_strict) {
    sides.add_unknown(UnknownKind::side_failed,
                      "the base was not built with its own build configuration, and 'strict' does not let it borrow "
                      "the head's commands");
    return sides;
  }
  if (!recorded.to_compile.empty()) {
    const auto errors = compile_base(session, request, recorded.to_compile, sides.coverage);
    recorded = session.ask(question);
    for (Unknown& unit : recorded.base.unmeasured) {
      if (errors.contains(unit.source)) unit.reason = errors.at(unit.source);
    }
  }
  sides.base.manifest = std::move(recorded.base);
  sides.head.manifest = std::move(recorded.head);
  sides.unknowns = std::move(recorded.unsure);
  sides.coverage.assumption = std::move(recorded.assumption);
  return sides;
}

}  // namespace regblame::engines
