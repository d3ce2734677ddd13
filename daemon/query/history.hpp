#pragma once
// One build's measurements, laid over one repository's commits. For one query at a time.

#include "analysis/history/lineage.hpp"
#include "daemon/launch_sites.hpp"
#include "daemon/query/builds.hpp"
#include "daemon/query/first_parents.hpp"
#include "daemon/workspace.hpp"

namespace regblame::daemon {

/// What is kept from one query to the next.
struct HistoryCache {
  std::optional<Builds> builds;
  std::map<analysis::Scope, std::shared_ptr<const analysis::BuildIndex>> indexes;
  FirstParents first_parents;
  std::map<std::string, std::shared_ptr<const Blobs>> trees;
  LaunchSites launch_sites;
  std::future<void> hashing;  ///< never asked: if it fails, the question that needs the files says why
};

class History {
 public:
  /// An empty `build` means the latest. Throws if there is none of that name, unless it `may_be_new`.
  History(QueryStore& query_store, std::shared_ptr<Workspace> workspace, HistoryCache& cache, const std::string& build,
          bool may_be_new);

  const analysis::BuildIndex& index() const { return *index_; }
  /// The latest first.
  const Strings& builds() const { return builds_; }
  const Contents& contents() const { return *cache_.builds->contents(); }
  Workspace& workspace() const { return *workspace_; }
  QueryStore& query_store() const { return query_store_; }
  LaunchSites& launch_sites() const { return cache_.launch_sites; }

  /// Without the compiles that were for other architectures than those of the glob; with an empty one, the same.
  History for_architectures(const std::string& glob) const;
  /// A history for each set of architectures that were always built together.
  std::vector<History> by_architecture(const std::string& glob) const;

  // Wherever a commit is asked for, an empty one is the working tree.

  /// For the working tree, only the files that a measurement could depend on.
  const Blobs& files(const std::string& commit);
  analysis::TreeState tree(const std::string& commit);
  analysis::TreeView view(const std::string& commit);
  analysis::PathChanges changes(const std::string& older, const std::string& newer);

  /// The first parents from `tip` back to the first that `stop` can reach, or to the root.
  std::vector<analysis::Revision> revisions(const std::string& tip, const std::string& stop);
  analysis::Timeline timeline(const std::string& tip, const std::string& stop);

  /// Loads only the kernels of architectures that match the glob.
  analysis::KernelLoader loader(const std::string& arch);

  /// regblame.toml's rules, and the source text of the two revisions, which is read only if a rename is in question.
  analysis::PairingHints hints(const std::string& older, const std::string& newer);
  analysis::Lineage lineage(const analysis::Timeline& timeline, const std::string& arch);

  /// Fills in author, date and subject.
  void describe(const std::vector<Commit*>& commits);

 private:
  /// What those of the changed files that may hold flags show. `on_disk`: their newer side is the working tree.
  analysis::ScriptChange script_change(const analysis::PathChanges& changes, bool on_disk) const;
  History with_scope(analysis::Scope scope) const;
  void use_scope(analysis::Scope scope);
  bool is_same_or_left_over(const std::string& entry) const;

  QueryStore& query_store_;
  std::shared_ptr<Workspace> workspace_;
  HistoryCache& cache_;
  std::int64_t began_at_ = system::now();
  Strings builds_;
  std::shared_ptr<const analysis::BuildIndex> index_;
  std::vector<analysis::PairRule> pair_rules_;
  std::map<std::string, std::shared_ptr<const Blobs>> files_;
  std::map<std::string, analysis::ScriptChange> script_changes_;  ///< by commit
};

/// Every commit that an attribution names.
void collect_commits(analysis::Attribution& attribution, std::vector<Commit*>& commits);

}  // namespace regblame::daemon
