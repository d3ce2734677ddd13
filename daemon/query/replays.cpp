// What recompiling needs from history, and what it gives back.

#include "daemon/query/answers.hpp"

#include <unistd.h>

#include <algorithm>

#include "core/names/name.hpp"
#include "daemon/compile/prerequisites.hpp"
#include "daemon/query/launches.hpp"

namespace regblame::daemon {
namespace {

/// A database can be copied or shared; only our own commands are ever run.
bool is_own(const std::optional<core::Recipe>& recipe) {
  if (!recipe || recipe->user != ::geteuid() || recipe->machine != system::machine_name()) return false;
  return !recipe->compiles.empty() && system::is_present(recipe->compiles[0].compiler);
}

std::optional<core::Recipe> own_recipe(History& history, const core::Measurement& m) {
  if (m.recipe == 0 || m.imported) return std::nullopt;
  std::optional<core::Recipe> recipe = history.query_store().reader().recipe(m.recipe);
  return is_own(recipe) ? recipe : std::nullopt;
}

}  // namespace

core::Record record_of(History& history, const core::Measurement& m, const std::string& arch) {
  return {.measurement = m,
          .kernels = core::described(history.loader(arch)(m), m, "", false),
          .recipe = own_recipe(history, m)};
}

std::vector<core::Invocation> input_compiles(History& history, const core::Measurement& m) {
  std::vector<core::Invocation> compiles;
  for (const std::string& path : m.inputs.items()) {
    if (!core::is_host_source(path) && !core::is_gpu_source(path)) continue;
    const auto part = history.query_store().reader().object(prerequisite_key(m.build, fs::path(m.checkout) / path));
    if (part && is_own(part->record.recipe)) compiles.push_back(part->record.recipe->compiles.front());
  }
  return compiles;
}

std::vector<core::ReplayableUnit> answer(History& whole, const protocol::Replayable& question) {
  History history = whole.for_architectures(question.scope.arch);
  std::vector<core::ReplayableUnit> units;
  const auto& sources = history.index().sources();
  if (sources.empty()) return units;
  const core::Pattern pattern(question.scope.pattern);
  const auto wanted =
      history.query_store().reader().sources_with([&](const std::string& symbol) { return pattern.matches(symbol); });
  const core::TreeState tree = history.tree(question.commit);
  for (std::size_t number = 0; number < sources.size(); ++number) {
    const core::SourceIndex& source = sources[number];
    if (!core::source_matches(question.scope.source, source.path)) continue;
    if (!question.scope.pattern.empty() && !wanted.contains(source.path)) continue;
    core::Measurements choices = source.all;
    std::ranges::stable_partition(choices, [&](const core::Measurement* m) { return history.index().is_own(*m); });
    std::ranges::stable_partition(
        choices, [](const core::Measurement* m) { return m->stage == core::Stage::final && m->problem.empty(); });
    for (const core::UnitState& unit : tree.units_of(number)) {
      if (unit.not_this_build || unit.other_settings) continue;
      core::Measurements here = unit.candidates;
      std::erase_if(here, [&](const core::Measurement* m) { return m->stage != choices.front()->stage; });
      choices.insert(choices.begin(), here.begin(), here.end());
    }
    std::set<std::string> variants;
    for (const core::Measurement* m : choices) {
      const std::string variant = source.siblings.empty() ? "" : m->output;
      if (variants.contains(variant)) continue;
      if (auto recipe = own_recipe(history, *m)) {
        variants.insert(variant);
        units.push_back({.measurement = *m,
                         .variant = variant,
                         .recipe = std::move(*recipe),
                         .kernels = core::described(history.loader(question.scope.arch)(*m), *m, variant, false),
                         .input_compiles = input_compiles(history, *m)});
      }
    }
  }
  if (question.scope.pattern.empty()) return units;
  Launches launches(history);
  for (core::ReplayableUnit& unit : units) launches.add_to(unit.kernels, question.commit);
  return units;
}

core::Gaps answer(History& history, const protocol::FindGaps& question) {
  std::vector<core::State> states = history.states(question.range.to, question.range.from);
  if (!question.range.from.empty() && !states.back().changes) states.pop_back();  // as in git, A..B leaves A out
  core::Gaps found{history.index().build(), states.size(), {}};
  core::TreeState tree = history.tree(question.range.to);
  std::set<std::tuple<std::size_t, std::string, core::Digest, core::Digest>> seen;
  std::set<std::tuple<std::size_t, std::string, core::Digest>> contents;
  for (std::size_t index = 0; index < states.size(); ++index) {
    const std::string& commit = states[index].commit;
    if (index > 0) {
      for (const core::PathChange& change : *states[index - 1].changes)
        tree.change(change.path, change.after, change.before);
      tree.set_commit(commit);
    }
    for (const std::size_t number : tree.take_changed_sources()) {
      const core::SourceIndex& source = history.index().sources()[number];
      if (!core::source_matches(question.scope.source, source.path)) continue;
      for (const core::UnitState& unit : tree.units_of(number)) {
        if (unit.standing == core::Standing::measured || unit.lack == core::Lack::nothing ||
            source.commit_only.contains(commit))
          continue;
        if (!seen.emplace(number, unit.variant, tree.content_key(number), tree.build_files()).second) continue;
        const bool is_repeat = !contents.emplace(number, unit.variant, tree.content_key(number)).second;
        found.gaps.push_back(
            {.commit = commit, .source = unit.source, .variant = unit.variant, .is_repeat = is_repeat});
      }
    }
  }
  std::map<std::string, std::int64_t> longest;
  for (const core::SourceIndex& source : history.index().sources()) {
    for (const core::Measurement* m : source.own)
      longest[source.path] = std::max(longest[source.path], m->milliseconds);
  }
  for (core::Gap& gap : found.gaps) gap.milliseconds = longest[gap.source];
  return found;
}

std::size_t answer(History& history, const protocol::AddReplay& question) {
  std::vector<core::Record> records{question.record};
  for (core::Record& record : records) {
    core::Measurement& m = record.measurement;
    const Blobs& files = history.files(m.head);
    m.build_files = history.tree(m.head).build_files();
    m.checkout = history.workspace().root();
    m.in_scratch = false;
    m.code.reset();  // it read today's generated files
    m.content = {};
    for (const std::string& path : m.inputs.items()) {
      const auto file = files.find(path);
      if (file == files.end()) throw std::runtime_error(path + " is not in commit " + m.head);
      m.content += core::file_digest(path, file->second);
    }
  }
  return history.query_store().write([&](storage::Store& store) { return store.add(records); });
}

}  // namespace regblame::daemon
