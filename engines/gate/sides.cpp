#include "engines/gate/sides.hpp"

#include <fmt/core.h>

#include "output/text/wording.hpp"

namespace regblame::engines {

replay::Evaluation evaluate_base(replay::CompilePool& pool, const ReplayableUnit& unit, const std::string& commit,
                                 const replay::Variation& variation) {
  try {
    return replay::Evaluator(pool, unit).evaluate({commit}, variation);
  } catch (const std::runtime_error& error) {
    return {.trial = {.errors = error.what()}};
  }
}

replay::Version version_of_head(const Session& session, const std::string& commit, Sides& sides) {
  if (!commit.empty()) return {commit};
  replay::Version version = replay::whole_working_version(session.git());
  if (!version.left_out.empty())
    sides.coverage.notes.push_back("left out, since not added to git: " + output::some_of(version.left_out, ", ", 3));
  return version;
}

std::string name_of_base(const SidesRequest& request) {
  return "the base " + output::short_id(request.range.from);
}

void note_unread_sources(Sides& sides, const std::vector<analysis::ChangedFile>& changed,
                         const std::set<std::string>& read) {
  Strings unread;
  for (const analysis::ChangedFile& file : changed) {
    if (file.in_head && is_gpu_source(file.path) && !read.contains(file.path)) unread.push_back(file.path);
  }
  if (!unread.empty())
    sides.coverage.notes.push_back("changed, but not among what was checked: " + output::some_of(unread, ", ", 5));
}

void run_with_submodules(const ScratchBuild& build, const std::vector<analysis::ChangedFile>& changed,
                         const std::function<void()>& run) {
  std::optional<BuildFailure> failure;
  try {
    run();  // which may fetch them
  } catch (const BuildFailure& thrown) {
    failure = thrown;
  }
  for (const analysis::ChangedFile& file : changed) {
    if (!is_missing_submodule(file.path)) continue;
    const std::string path = file.path.substr(0, file.path.size() - 1);
    if (system::checkout_at(build.root() / path) || !system::is_present(build.root() / path)) continue;
    if (system::checkout_at(build.scratch().project_root() / path)) {
      throw BuildFailure(
          fmt::format("the commit of the submodule {0} that {1} has is not fetched; run 'git -C {0} fetch', with "
                      "--unshallow in a shallow clone",
                      path, build.name()));
    }
    if (failure) {
      failure =
          BuildFailure(fmt::format("{}\nthe submodule {} is not checked out here; if {} needs it, begin the command "
                                   "with 'git submodule update --init'",
                                   failure->what(), path, build.name()));
    }
  }
  if (failure) throw BuildFailure(*failure);
}

}  // namespace regblame::engines
