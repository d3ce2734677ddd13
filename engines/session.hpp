#pragma once
// One run of a command: its project, and the way to the daemon.

#include "analysis/budget/judge.hpp"
#include "analysis/history/answers.hpp"
#include "output/text/diagnostics.hpp"
#include "output/text/kernel_tables.hpp"
#include "protocol/client.hpp"
#include "protocol/codec.hpp"
#include "protocol/project.hpp"
#include "protocol/questions.hpp"
#include "system/git.hpp"

namespace regblame::engines {

using analysis::Range;

/// What every command can be told.
struct SessionOptions {
  std::string build{};
  std::string arch{};
  analysis::StatedLaunch launch{};
  std::string source{};
};

class Session {
 public:
  Session(SessionOptions options, protocol::Project project);

  const SessionOptions& options() const { return options_; }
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
  protocol::Scope scope(const std::string& pattern = {}) const;
  /// Every build and architecture.
  protocol::Scope whole_scope() const { return {.root = project_.root.string()}; }

  /// Before the first question that depends on which units the build has, Ninja is asked, if it is its tree.
  template <class Kind>
  typename Kind::Reply ask(const Kind& question) {
    if constexpr (protocol::walks_history<Kind>) send(protocol::ReadAhead{question.scope, question.range});
    if constexpr (protocol::needs_current_units<Kind>) refresh_build_tree();
    return protocol::decode<typename Kind::Reply>(send(question));
  }
  /// For a command that has just told the daemon itself.
  void skip_refresh() { is_refreshed_ = true; }

  /// regblame.toml, regblame.lock and the variables. Throws analysis::FileError.
  const analysis::Budget& budget();
  /// The worst of its block sizes; with `before`, that at which it lost most.
  analysis::BlockSize block_size(const Kernel& kernel, const Kernel* before = nullptr);
  output::BlockSizes block_sizes();
  output::Whereabouts whereabouts() const { return {project_.root, fs::current_path()}; }

  /// Throws if `build` is empty, saying how to get a history.
  static void require_history(const std::string& build);
  /// Throws, with the nearest names, if --source was given and no unit of the build matches it.
  void require_source(const std::string& commit = {});
  /// "no kernel ... matches", and what would.
  std::string why_unmatched(const std::string& pattern, const std::string& commit = {});

  [[noreturn]] void fail_unmatched(const std::string& pattern);
  /// The same, or that the kernel was never built on this machine.
  [[noreturn]] void fail_unreplayable(const std::string& pattern);

 private:
  void refresh_build_tree();
  std::string send(const protocol::Question& question);

  SessionOptions options_;
  bool is_refreshed_ = false;
  bool has_told_of_damage_ = false;
  protocol::Project project_;
  system::Git git_;
  protocol::Client client_;
  std::optional<analysis::Budget> budget_;
};

extern const char* const how_to_begin;

}  // namespace regblame::engines
