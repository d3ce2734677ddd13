#include <cstdlib>

#include "cli/commands/commands.hpp"
#include "engines/builds/clean_builds.hpp"

namespace regblame::cli {

Exit run_clean_build(Session& session, const CleanBuildOptions& options) {
  const int status = CleanBuilds(session, options.command).run_in_place();
  if (status != 0) std::_Exit(status);
  return fine;
}

}  // namespace regblame::cli
