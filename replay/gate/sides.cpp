#include "replay/gate/sides.hpp"

#include <fmt/core.h>

#include "output/wording.hpp"

namespace regblame::replay {

Version version_of_side(const Session& session, const std::string& commit) {
  return commit.empty() ? whole_working_version(session.git()) : Version{commit};
}

std::string name_of_base(const SidesRequest& request) {
  return "the base " + output::short_id(request.range.from);
}

void note_unread_sources(Sides& sides, const std::vector<core::ChangedFile>& changed,
                         const std::set<std::string>& read) {
  core::Strings unread;
  for (const core::ChangedFile& file : changed) {
    if (file.in_head && core::is_gpu_source(file.path) && !read.contains(file.path)) unread.push_back(file.path);
  }
  if (!unread.empty())
    sides.coverage.notes.push_back("changed, but not among what was checked: " + output::some_of(unread, ", ", 5));
}

void require_submodules(const ScratchBuild& build, const std::vector<core::ChangedFile>& changed) {
  for (const core::ChangedFile& file : changed) {
    if (!core::is_missing_submodule(file.path)) continue;
    const std::string path = file.path.substr(0, file.path.size() - 1);
    const bool is_used = system::checkout_at(build.scratch().project_root() / path).has_value();
    if (!is_used || system::checkout_at(build.root() / path) || !system::is_present(build.root() / path)) continue;
    throw BuildFailure(
        fmt::format("the commit of the submodule {0} that {1} has is not fetched; run 'git -C {0} fetch', with "
                    "--unshallow in a shallow clone",
                    path, build.name()));
  }
}

}  // namespace regblame::replay
