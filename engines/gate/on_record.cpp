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

class BaseCompiler {
 public:
  BaseCompiler(Session& session, const SidesRequest& request) : session_(session), request_(request) {}

  void compile(const std::vector<ReplayableUnit>& units) {
    const std::vector<UnitsOfOneCompile> groups = by_link(units);
    std::size_t done = 0;
    output::Progress progress;
    system::run_jobs(groups.size(), request_.jobs, [&](std::size_t number, std::size_t worker) {
      compile_group(groups[number], worker);
      const std::scoped_lock lock(mutex_);
      progress.show(++done, groups.size(), groups[number].front()->measurement.source + " in the base");
    });
  }

  std::size_t compiles = 0;
  std::map<std::string, std::string> errors;  ///< by source

 private:
  void compile_group(const UnitsOfOneCompile& group, std::size_t worker) {
    std::unique_lock lock(mutex_);
    replay::Scratch& scratch = scratches_.try_emplace(worker, session_.project().root).first->second;
    lock.unlock();
    const ReplayableUnit& first = *group.front();
    replay::Compiler compiler(first, scratch);
    compiler.use_cache();
    Trial trial;
    try {
      compiler.prepare({request_.range.from});
      trial = compiler.compile({});
    } catch (const std::runtime_error& error) {
      trial.errors = error.what();
    }
    lock.lock();
    compiles += first.recipe.compiles.size();
    for (const ReplayableUnit* unit : group) {
      if (!trial.errors.empty()) {
        errors[unit->measurement.source] =
            "it does not compile there with today's command: " + replay::first_error(trial.errors);
        continue;
      }
      if (unit != &first) trial.kernels = compiler.linked_kernels_of(unit->recipe.compiles.front()).value();
      session_.ask(
          protocol::AddReplay{session_.scope(), replay::record_of_replay(*unit, scratch, request_.range.from, trial)});
    }
  }

  Session& session_;
  const SidesRequest& request_;
  std::mutex mutex_;
  std::map<std::size_t, replay::Scratch> scratches_;
};

}  // namespace

Sides sides_on_record(Session& session, const SidesRequest& request) {
  const protocol::FindRecordedSides question{session.scope(), request.range};
  analysis::RecordedSides recorded = session.ask(question);
  Sides sides;
  sides.coverage.method = output::Method::recorded;
  std::erase_if(recorded.to_compile,
                [&](const ReplayableUnit& unit) { return !request.covers(unit.measurement.source); });
  if (recorded.lends_commands && request.is_strict) {
    sides.failures.emplace_back(
        "the base was not built under its own files, and 'strict' does not let it borrow the head's commands");
    return sides;
  }
  if (!recorded.to_compile.empty()) {
    BaseCompiler compiler(session, request);
    compiler.compile(recorded.to_compile);
    sides.coverage.compiles = compiler.compiles;
    recorded = session.ask(question);
    for (Unmeasured& unit : recorded.base.unmeasured) {
      if (compiler.errors.contains(unit.source)) unit.reason = compiler.errors.at(unit.source);
    }
  }
  sides.base.manifest = std::move(recorded.base);
  sides.head.manifest = std::move(recorded.head);
  sides.unsure = std::move(recorded.unsure);
  sides.coverage.assumption = std::move(recorded.assumption);
  return sides;
}

}  // namespace regblame::engines
