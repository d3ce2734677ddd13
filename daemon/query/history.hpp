#pragma once
// One build's measurements, laid over one repository's commits. For one query at a time.

#include "core/history/lineage.hpp"
#include "daemon/archive.hpp"
#include "daemon/workspace.hpp"

namespace regblame::daemon {

/// What is kept from one query to the next.
struct HistoryCache {
  std::shared_ptr<const Contents> contents;
  std::shared_ptr<const core::BuildIndex> index;
  core::Strings builds;  ///< the latest first
  /// By root, commit and parent; commits never change.
  std::unordered_map<std::string, std::shared_ptr<const core::PathChanges>> changes;
  std::map<std::string, Blobs> trees;
};

class History {
 public:
  /// An empty `build` means the latest. Throws if there is none of that name, unless it `may_be_new`.
  History(Archive& archive, Workspace& workspace, HistoryCache& cache, const std::string& build, bool may_be_new);

  const core::BuildIndex& index() const { return *index_; }
  const core::Strings& builds() const { return cache_.builds; }
  const Contents& contents() const { return *cache_.contents; }
  Workspace& workspace() const { return workspace_; }
  Archive& archive() const { return archive_; }

  // Wherever a commit is asked for, an empty one is the working tree.

  /// For the working tree, only the files that a measurement could depend on.
  const Blobs& files(const std::string& commit);
  core::TreeState tree(const std::string& commit);
  core::TreeView view(const std::string& commit);
  core::PathChanges changes(const std::string& older, const std::string& newer);

  /// The first parents from `tip` back to the first that `stop` can reach, or to the root.
  std::vector<core::State> states(const std::string& tip, const std::string& stop);
  core::Timeline timeline(const std::string& tip, const std::string& stop);

  /// Loads only the kernels of architectures that match the glob.
  core::KernelLoader loader(const std::string& arch);

  /// regblame.toml's rules, and the source text of the two states, which is read only if a rename is in question.
  core::PairingHints hints(const std::string& older, const std::string& newer);
  core::Lineage lineage(const core::Timeline& timeline, const std::string& arch);

  /// Fills in author, date and subject.
  void describe(const std::vector<core::Commit*>& commits);

 private:
  Archive& archive_;
  Workspace& workspace_;
  HistoryCache& cache_;
  std::shared_ptr<const core::BuildIndex> index_;
  std::vector<core::PairRule> pair_rules_;
  std::optional<Blobs> working_files_;
};

/// Every commit that an attribution names.
void collect_commits(core::Attribution& attribution, std::vector<core::Commit*>& commits);

}  // namespace regblame::daemon
