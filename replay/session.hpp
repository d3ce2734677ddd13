#pragma once
// One run of a command: its options, its project, and the way to the daemon.

#include "cli/options.hpp"
#include "core/budget/judge.hpp"
#include "core/history/answers.hpp"
#include "protocol/client.hpp"
#include "protocol/codec.hpp"
#include "protocol/project.hpp"
#include "system/git.hpp"

namespace regblame::cli {

/// Commit ids. An empty `from` is the beginning of history, an empty `to` the working tree.
struct Range {
  std::string from;
  std::string to;
};

class Session {
 public:
  Session(Options options, protocol::Project project);

  const Options& options() const { return options_; }
  const protocol::Project& project() const { return project_; }

  /// Throws outside a repository.
  const system::Git& git() const;
  bool has_git() const;
  /// Empty if there is no commit yet, or no git.
  std::string head() const;
  /// Empty for an empty revision, which is the working tree.
  std::string commit(const std::string& revision) const;
  /// Takes A..B and A...B, with HEAD for a side that is left out, and a lone commit for all history up to it.
  Range range(const std::string& text) const;

  /// With the root, the build and the architecture filled in.
  core::Question question(const Range& range = {}, const std::string& pattern = {}) const;

  template <class Answer>
  Answer ask(const std::string& name, const core::Question& question) {
    return core::decode<Answer>(ask_bytes(name, question));
  }
  std::string ask_bytes(const std::string& name, const core::Question& question);

  /// regblame.toml, regblame.lock and the variables. Throws core::FileError.
  const core::Budget& budget();
  core::BlockSize block_size(const core::Kernel& kernel);

  /// Throws if `build` is empty, saying how to get a history.
  static void require_history(const std::string& build);
  /// Says that nothing matches, and what would.
  [[noreturn]] void fail_unmatched(const std::string& pattern);
  /// The same, or that the kernel was never built on this machine.
  [[noreturn]] void fail_unreplayable(const std::string& pattern);

 private:
  Options options_;
  protocol::Project project_;
  system::Git git_;
  protocol::Client client_;
  std::optional<core::Budget> budget_;
};

extern const char* const how_to_begin;

}  // namespace regblame::cli
