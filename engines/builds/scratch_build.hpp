#pragma once
// A clean scratch checkout of one version, in which the user's command runs.

#include "engines/session.hpp"
#include "replay/scratch.hpp"

namespace regblame::engines {

/// The user's command failed, or gave nothing to judge. The message says so, with the end of its output.
struct BuildFailure : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// "HEADLINE:", and the last lines of that output.
BuildFailure failure_with_output(const std::string& headline, const system::Outcome& outcome);

/// The build in whose history a scratch checkout's compiles go: the one that is asked for, else the latest here.
std::string build_for_scratch(Session& session);

/// Whether the compilers that a command finds on PATH are links to the launcher. A configure step must not see those,
/// since it would write them into the tree.
enum class Links { without, with };

class ScratchBuild {
 public:
  /// `name` is the version's, for messages. Compiles are recorded under `build`; if that is empty, under the name of
  /// the build's own directory.
  ScratchBuild(const protocol::Project& project, const replay::Version& version, std::string name,
               const std::string& build);

  const std::string& name() const { return name_; }
  const fs::path& root() const { return scratch_.root(); }
  const replay::Scratch& scratch() const { return scratch_; }
  const system::Environment& environment(Links links) const { return links == Links::with ? linked_ : plain_; }
  /// Asks about this checkout, and about every architecture.
  protocol::Scope scope() const { return {.root = root(), .build = build_}; }

  /// For the commands that follow.
  void set(const std::string& variable, const std::string& value) { plain_[variable] = linked_[variable] = value; }

  /// With sh, at the root. Throws BuildFailure unless it ends well.
  system::Outcome run(const std::string& command, Links links) const;

 private:
  replay::Scratch scratch_;
  std::string name_;
  std::string build_;
  system::Environment plain_;
  system::Environment linked_;
};

}  // namespace regblame::engines
