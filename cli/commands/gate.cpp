// What the CMake module runs after a build. It fails only on a violation, or on a budget file that cannot be read.

#include <fmt/core.h>

#include <algorithm>

#include "cli/commands/commands.hpp"
#include "engines/builds/build_trees.hpp"
#include "engines/gate/checker.hpp"
#include "model/file_kinds.hpp"
#include "output/text/diagnostics.hpp"
#include "system/checkout.hpp"

namespace regblame::cli {
namespace {

/// CMake names an object after its source, with "_" for a space and "__" for "..".
std::optional<std::string> source_of(const std::string& object, const Strings& sources) {
  const std::string stem = object.substr(0, object.size() - extension(object).size());
  std::optional<std::string> best;
  std::ptrdiff_t longest = 0;
  for (const std::string& source : sources) {
    const std::string spelt = replace_all(source, " ", "_");
    const std::ptrdiff_t common =
        std::mismatch(stem.rbegin(), stem.rend(), spelt.rbegin(), spelt.rend()).first - stem.rbegin();
    if (common > longest && file_name(stem) == file_name(spelt)) {
      best = source;
      longest = common;
    }
  }
  return best;
}

/// Lines of "KEY VALUE": "tree" once, then for each target "target required|optional", its "source"s and its "object"s.
analysis::ObjectList read_object_list(const std::string& text) {
  analysis::ObjectList list;
  list.just_built = true;
  Strings sources;
  bool required = true;
  for (const std::string& line : split(text, "\n")) {
    const std::string key = line.substr(0, line.find(' '));
    const std::string value = line.substr(std::min(key.size() + 1, line.size()));
    if (key == "tree") list.tree = system::real_path(value).string();
    if (key == "target") {
      sources.clear();
      required = value == "required";
    }
    if (key == "source" && is_gpu_source(value)) sources.push_back(value);
    if (key != "object" || value.empty()) continue;
    analysis::ListedObject& object = list.objects.emplace_back();
    object.output = system::real_path(value).string();
    object.required = required;
    if (const auto source = source_of(value, sources)) object.sources = {system::real_path(*source).string()};
  }
  return list;
}

analysis::Snapshot snapshot_after(Session& session, analysis::ObjectList list) {
  session.skip_refresh();
  protocol::Scope scope = session.scope();
  scope.build = build_named_for(session, list.objects.at(0).output);
  // A project inside a superbuild sees only its own objects, and must not drop the others'.
  if (system::build_tree_around(list.tree, session.project().root) == list.tree)
    session.ask(protocol::NoteObjects{scope, std::move(list)});
  const Strings builds = session.ask(protocol::GetOverview{session.whole_scope()}).builds;
  if (std::ranges::count(builds, scope.build) == 0) return {};
  return session.ask(protocol::Show{scope});
}

}  // namespace

Exit run_gate(Session& session, const GateOptions& options) {
  if (system::is_on(system::variable("REGBLAME_DISABLE"))) return fine;
  const auto warn = [](const std::string& text) { complain("regblame: warning: " + text); };
  analysis::Snapshot snapshot;
  try {
    analysis::ObjectList list = read_object_list(system::read_file(options.objects));
    if (!list.objects.empty()) snapshot = snapshot_after(session, std::move(list));
  } catch (const std::exception& error) {
    warn(fmt::format("the budget was not checked after the build: {}", error.what()));
    return fine;
  }
  const auto level = analysis::parse_level_variable(system::variable("REGBLAME_BUDGET"));
  if (level == analysis::Level::off) return fine;
  std::erase_if(snapshot.unsure, [](const Unknown& unit) { return unit.kind != UnknownKind::other_checkout; });
  const auto is_unsure = [&](const Kernel& kernel) { return doubt_about(kernel, snapshot.unsure) != nullptr; };
  std::erase_if(snapshot.kernels, is_unsure);
  std::ranges::copy(snapshot.unsure, std::back_inserter(snapshot.unmeasured));
  try {
    keep_those_that_matter(snapshot.unmeasured, session.budget().config);
    if (!snapshot.unmeasured.empty()) {
      const Unknown& first = snapshot.unmeasured[0];
      warn(fmt::format("{} not measured, such as {}: {}; see 'regblame doctor'",
                       count_of(snapshot.unmeasured.size(), "unit"), first.source, first.reason));
    }
    analysis::Judgement judgement = analysis::judge(snapshot.kernels, session.budget());
    if (!judgement.violations.empty() || analysis::has_occupancy_rule(session.budget().config)) {
      protocol::Show with_launches{.scope = session.scope(), .with_launches = true};
      with_launches.scope.build = snapshot.build;
      if (!snapshot.build.empty()) snapshot.kernels = session.ask(with_launches).kernels;
      std::erase_if(snapshot.kernels, is_unsure);
      judgement = analysis::judge(snapshot.kernels, session.budget());
    }
    mark_new_since_head(session, snapshot.build, judgement.violations);
    fmt::print(stderr, "{}", diagnostics_for(judgement.violations, session.whereabouts()));
    if (!judgement.fails()) return fine;
    note("if this is deliberate, run 'regblame accept' and commit regblame.lock");
    return broken;
  } catch (const analysis::FileError& error) {
    if (level != analysis::Level::warn) throw;
    warn(fmt::format("{}: {}", error.where(), error.what()));
    return fine;
  }
}

}  // namespace regblame::cli
