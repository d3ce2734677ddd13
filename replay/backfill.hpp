#pragma once
// Measuring a commit that nobody built.

#include "replay/compiler.hpp"

namespace regblame::replay {

/// The unit at that commit, compiled with its recorded command. If it does not compile, the record says so, for that
/// commit alone. `earlier` are this run's trials of the unit: one that read the same files spares the compile.
core::Record replay_at(Compiler& compiler, const std::string& commit, std::vector<core::Trial>& earlier,
                       bool& compiled);

/// Runs the user's own build in scratch checkouts, with its compiles recorded as if they had been made at each commit.
class CommandRunner {
 public:
  /// An empty `build` leaves the name to the build's own folder.
  CommandRunner(const fs::path& project_root, const fs::path& database, const std::string& build, std::string command);

  const fs::path& root() const { return scratch_.root(); }
  system::Outcome run_at(const Version& version);

 private:
  Scratch scratch_;
  system::Environment environment_;
  std::string command_;
};

/// The first line of a compiler's output that says what is wrong.
std::string first_error(std::string_view output);

}  // namespace regblame::replay
