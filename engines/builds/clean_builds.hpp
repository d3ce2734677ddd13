#pragma once
// The user's whole build, run on a clean checkout and kept on record.

#include "engines/builds/scratch_build.hpp"

namespace regblame::engines {

class CleanBuilds {
 public:
  CleanBuilds(Session& session, std::string command);

  const Digest& environment() const { return environment_; }

  /// Those of this command on that version whose compilers are still the same here. One that ran in today's environment
  /// comes first.
  std::vector<analysis::CleanBuildRecords> on_record(const replay::Version& version);

  /// Runs the command in `build`, a checkout of `version`, and returns all that it compiled. Throws BuildFailure.
  std::vector<Record> run(const ScratchBuild& build, const replay::Version& version);

  /// Runs it in the user's own checkout, with its output on ours, and returns its exit status. It goes on record only
  /// if the checkout had nothing in it but HEAD's files.
  int run_in_place();

 private:
  Digest key_of(const replay::Version& version) const;
  void keep(const replay::Version& version, protocol::Scope scope, const std::vector<Record>& records);

  Session& session_;
  std::string command_;
  Digest environment_;
};

}  // namespace regblame::engines
