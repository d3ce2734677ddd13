#include "engines/builds/scratch_build.hpp"

#include <fmt/core.h>

#include "engines/builds/build_environment.hpp"

namespace regblame::engines {

BuildFailure failure_with_output(const std::string& headline, const system::Outcome& outcome) {
  constexpr std::size_t most_lines = 15;
  constexpr std::size_t widest = 400;
  const Strings lines = split(outcome.out + "\n" + outcome.err, "\r\n");
  std::string message = headline + (lines.empty() ? "; it printed nothing" : "; its output ends:");
  for (std::size_t at = lines.size() - std::min(lines.size(), most_lines); at < lines.size(); ++at)
    message += "\n  " + plain_line(lines[at]).substr(0, widest);
  return BuildFailure{message};
}

std::string build_for_scratch(Session& session) {
  const std::string named = session.scope().build;
  return named.empty() ? session.ask(protocol::GetOverview{session.whole_scope()}).build : named;
}

ScratchBuild::ScratchBuild(const protocol::Project& project, const replay::Version& version, std::string name,
                           const std::string& build)
    : scratch_(project.root), name_(std::move(name)), build_(build), plain_(system::current_environment()) {
  scratch_.show(version);
  for (auto& [variable, value] : plain_) {
    if (variable != "HOME") value = redirected(value, project.root, root());
  }
  plain_ = with_launcher(std::move(plain_));
  plain_["PWD"] = root();
  plain_["REGBLAME_DB"] = project.database;
  plain_["REGBLAME_ROOT"] = root();
  plain_["REGBLAME_SCRATCH_OF"] = project.root;
  if (!build.empty()) plain_["REGBLAME_BUILD"] = build;
  // So ccache knows a compile again in the next scratch directory, and in the user's tree if that has base_dir.
  plain_["CCACHE_BASEDIR"] = root();
  plain_["CCACHE_NOHASHDIR"] = "1";
  linked_ = with_links(plain_, scratch_.file("links"));
}

system::Outcome ScratchBuild::run(const std::string& command, Links links) const {
  const std::string script = "exec 2>&1\n" + redirected(command, scratch_.project_root(), root());
  system::Outcome outcome = system::run({{"sh", "-c", script}, root(), environment(links), ""});
  if (outcome.status != 0)
    throw failure_with_output(fmt::format("the command fails in {}, with status {}", name_, outcome.status), outcome);
  return outcome;
}

}  // namespace regblame::engines
