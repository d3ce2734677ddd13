// What recompiling needs from history, and what it gives back.

#include "daemon/query/answers.hpp"

#include <unistd.h>

#include <algorithm>

#include "analysis/names/name.hpp"
#include "daemon/compile/prerequisites.hpp"
#include "daemon/query/launches.hpp"

namespace regblame::daemon {
namespace {

/// A database can be copied or shared; only our own commands are ever run.
bool is_own(const std::optional<Recipe>& recipe) {
  if (!recipe || recipe->user != ::geteuid() || recipe->machine != system::machine_name()) return false;
  return !recipe->compiles.empty() && system::is_present(recipe->compiles[0].compiler);
}

std::optional<Recipe> own_recipe(History& history, const Measurement& m) {
  if (m.recipe == 0 || m.imported) return std::nullopt;
  std::optional<Recipe> recipe = history.query_store().reader().recipe(m.recipe);
  return is_own(recipe) ? recipe : std::nullopt;
}

}  // namespace

Record record_of(History& history, const Measurement& m, const std::string& arch) {
  return {.measurement = m,
          .kernels = analysis::described(history.loader(arch)(m), m, "", false),
          .recipe = own_recipe(history, m)};
}

std::vector<Invocation> input_compiles(History& history, const Measurement& m) {
  std::vector<Invocation> compiles;
  for (const std::string& path : m.inputs.items()) {
    if (!is_source(path)) continue;
    const auto part = history.query_store().reader().object(prerequisite_key(m.build, fs::path(m.checkout) / path));
    if (part && is_own(part->record.recipe)) compiles.push_back(part->record.recipe->compiles.front());
  }
  return compiles;
}

std::vector<ReplayableUnit> answer(History& whole, const protocol::Replayable& question) {
  History history = whole.for_architectures(question.scope.arch);
  std::vector<ReplayableUnit> units;
  const auto& sources = history.index().sources();
  if (sources.empty()) return units;
  const analysis::Pattern pattern(question.scope.pattern);
  const auto wanted =
      history.query_store().reader().sources_with([&](const std::string& symbol) { return pattern.matches(symbol); });
  const analysis::TreeState tree = history.tree(question.commit);
  for (std::size_t number = 0; number < sources.size(); ++number) {
    const analysis::SourceIndex& source = sources[number];
    if (!source_matches(question.scope.source, source.path)) continue;
    if (!question.scope.pattern.empty() && !wanted.contains(source.path)) continue;
    analysis::Measurements choices = source.all;
    std::ranges::stable_partition(choices, [&](const Measurement* m) { return history.index().is_own(*m); });
    std::ranges::stable_partition(choices,
                                  [](const Measurement* m) { return m->stage == Stage::final && m->problem.empty(); });
    for (const analysis::UnitState& unit : tree.units_of(number)) {
      if (unit.not_this_build || unit.other_flags) continue;
      analysis::Measurements here = unit.candidates;
      std::erase_if(here, [&](const Measurement* m) { return m->stage != choices.front()->stage; });
      choices.insert(choices.begin(), here.begin(), here.end());
    }
    std::set<std::string> variants;
    for (const Measurement* m : choices) {
      const std::string variant = source.siblings.empty() ? "" : m->output;
      if (variants.contains(variant) || (question.measurement && m->identity != *question.measurement)) continue;
      if (auto recipe = own_recipe(history, *m)) {
        variants.insert(variant);
        units.push_back({.measurement = *m,
                         .variant = variant,
                         .recipe = std::move(*recipe),
                         .kernels = analysis::described(history.loader(question.scope.arch)(*m), *m, variant, false),
                         .input_compiles = input_compiles(history, *m)});
      }
    }
  }
  if (question.scope.pattern.empty()) return units;
  Launches launches(history);
  for (ReplayableUnit& unit : units) launches.add_to(unit.kernels, question.commit);
  return units;
}

analysis::Gaps answer(History& history, const protocol::FindGaps& question) {
  std::vector<analysis::Revision> revisions = history.revisions(question.range.to, question.range.from);
  if (!question.range.from.empty() && !revisions.back().changes) revisions.pop_back();  // as in git, A..B leaves A out
  analysis::Gaps found{history.index().build(), revisions.size(), {}};
  analysis::TreeState tree = history.tree(question.range.to);
  std::set<std::tuple<std::size_t, std::string, Digest, Digest>> seen;
  std::set<std::tuple<std::size_t, std::string, Digest>> contents;
  for (std::size_t index = 0; index < revisions.size(); ++index) {
    const std::string& commit = revisions[index].commit;
    if (index > 0) {
      for (const analysis::PathChange& change : *revisions[index - 1].changes)
        tree.change(change.path, change.after, change.before);
      tree.set_commit(commit);
    }
    for (const std::size_t number : tree.take_changed_sources()) {
      const analysis::SourceIndex& source = history.index().sources()[number];
      if (!source_matches(question.scope.source, source.path)) continue;
      for (const analysis::UnitState& unit : tree.units_of(number)) {
        if (unit.evidence == analysis::Evidence::measured || unit.kind == UnknownKind::not_needed ||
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
  for (const analysis::SourceIndex& source : history.index().sources()) {
    for (const Measurement* m : source.own) longest[source.path] = std::max(longest[source.path], m->milliseconds);
  }
  for (analysis::Gap& gap : found.gaps) gap.milliseconds = longest[gap.source];
  return found;
}

std::size_t answer(History& history, const protocol::AddReplay& question) {
  std::vector<Record> records{question.record};
  for (Record& record : records) {
    Measurement& m = record.measurement;
    const Blobs& files = history.files(m.head);
    m.build_files = history.tree(m.head).build_files();
    m.checkout = history.workspace().root();
    m.in_scratch = false;
    m.code.reset();  // it read today's generated files
    m.content = {};
    for (const std::string& path : m.inputs.items()) {
      const auto file = files.find(path);
      if (file == files.end()) throw std::runtime_error(path + " is not in commit " + m.head);
      m.content += file_digest(path, file->second);
    }
  }
  return history.query_store().write([&](storage::Store& store) { return store.add(records); });
}

}  // namespace regblame::daemon
