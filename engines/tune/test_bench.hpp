#pragma once
// A scratch copy of the working tree, in which the user's program is built, edited and timed. Its compiles go into a
// history of its own.

#include "analysis/launch/run.hpp"
#include "analysis/tune/cure.hpp"
#include "engines/builds/scratch_build.hpp"
#include "system/interrupt.hpp"

namespace regblame::engines {

/// What is changed in the copy.
struct Changes {
  analysis::SourceTexts texts{};
  std::map<std::string, std::string> flags{};  ///< by source
  std::set<std::string> sources{};             ///< that must be compiled again
};

struct ProgramRun {
  analysis::Run run{};    ///< on the GPU that was used most
  std::string failure{};  ///< of the program
  Strings problems{};     ///< of the tracing
};

class TestBench {
 public:
  /// Builds it. Throws BuildFailure.
  TestBench(Session& user, std::string build_command, Strings program);

  /// For questions about the copy.
  Session& session() { return session_; }
  std::size_t builds() const { return builds_; }

  /// Undoes the last changes, makes these, and builds. Throws BuildFailure.
  void rebuild(const Changes& changes);

  /// Every run but the first is ended if it takes several times as long as that.
  ProgramRun run_program();

  /// Keeps the build as it is now. run_kept() runs its program at the same path, so that it finds its own libraries.
  void keep();
  ProgramRun run_kept();

 private:
  system::ScratchDirectory directory_;
  ScratchBuild build_;
  Session session_;
  std::string command_;
  Strings program_;

  analysis::SourceTexts originals_;
  Changes last_;
  std::size_t builds_ = 0;
  double most_seconds_ = 0;
};

}  // namespace regblame::engines
