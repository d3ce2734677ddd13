#pragma once
// Whether a measurement's generated inputs are those that a tree gives. Any file of the tree may go into them, also one
// that no compile reads, so only a compile made in those very files can show it.

#include "daemon/query/history.hpp"

namespace regblame::daemon {

/// As Measurement::code, of a commit or of the working tree.
Digest code_of(History& history, const std::string& commit);

/// The code that no compile reads, and that differs between a commit or the working tree and older commits.
class UnreadChanges {
 public:
  UnreadChanges(History& history, std::string commit) : history_(history), commit_(std::move(commit)) {}

  const Strings& since(const std::string& made_at);

 private:
  History& history_;
  std::string commit_;
  std::optional<Strings> uncommitted_;
  std::map<std::string, Strings> known_;
};

class GeneratedInputs {
 public:
  /// `build_config` is that of the commit, or with none of the working tree. `of_later_work` are compiles that may have
  /// been made of uncommitted changes on top of it.
  GeneratedInputs(History& history, std::string commit, const Digest& build_config,
                  std::set<const Measurement*> of_later_work = {})
      : history_(history),
        commit_(std::move(commit)),
        build_config_(build_config),
        of_later_work_(std::move(of_later_work)) {}

  /// True also if it has none.
  bool are_of_this_tree(const Measurement& m);

 private:
  void find_compiles_in_this_tree();

  History& history_;
  std::string commit_;
  Digest build_config_;
  std::set<const Measurement*> of_later_work_;
  std::optional<std::set<std::string_view>> seen_;  ///< the generated entries that those compiles read
  bool was_built_last_ = false;                     ///< the generated files on disk are this working tree's
};

/// The units whose generated inputs may be outdated, since code that no compile reads has changed. A generated
/// source becomes assumed in `view` if that is a header or a GPU source, as for hipify.
std::vector<Unknown> doubt_generated_inputs(History& history, const std::string& commit, analysis::TreeView& view);

}  // namespace regblame::daemon
