#pragma once
// What the command line asks the daemon: a struct for each question, which names the type of its reply.

#include <variant>

#include "analysis/gate/clean_build.hpp"
#include "analysis/gate/manifest.hpp"

namespace regblame::protocol {

/// The part of history that a question is about.
struct Scope {
  std::string root;
  std::string build{};  ///< empty: the latest
  std::string arch{};   ///< a glob; empty: all
  std::string pattern{};
  std::string source{};  ///< a glob or a directory; empty: all
};

/// An empty commit is the working tree.
struct Show {
  using Reply = analysis::Snapshot;
  Scope scope;
  std::string commit{};
  bool with_launches = false;  ///< which takes reading the sources
  bool with_measurements = false;
};

struct Diff {
  using Reply = analysis::Comparison;
  Scope scope;
  analysis::Range range{};
  bool with_unchanged = false;
  bool to_previous = false;  ///< in the place of the range: each unit's last compile here against the one before
};

/// Every compile since `head` was checked out, against `base`.
struct DiffAttempts {
  using Reply = analysis::Attempts;
  Scope scope;
  std::string base;
  std::string head;
};

/// The files that differ between two trees.
struct ListChanges {
  using Reply = std::vector<analysis::ChangedFile>;
  Scope scope;
  analysis::Range range{};
};

/// The two sides of a pull request, from what was recorded here.
struct FindRecordedSides {
  using Reply = analysis::RecordedSides;
  Scope scope;
  analysis::Range range{};
};

/// All that was compiled in the scope's checkout since then, oldest first.
struct ListCompiles {
  using Reply = std::vector<Record>;
  Scope scope;
  std::int64_t since = 0;
};

/// For each of these groups in the scope's checkout, the records with its keys; none unless all are there.
struct FindCompiles {
  using Reply = std::vector<std::vector<Record>>;
  Scope scope;
  std::vector<analysis::PlannedGroup> groups{};
};

/// The clean builds with that key whose measurements are all here and still valid, newest first.
struct FindCleanBuilds {
  using Reply = std::vector<analysis::CleanBuildRecords>;
  Scope scope;
  Digest key{};
};

/// Adds to kernels how they are launched in that commit, or in the scope's checkout.
struct AddLaunches {
  using Reply = Kernels;
  Scope scope;
  std::string commit{};
  Kernels kernels{};
};

/// Pairs the kernels of two manifests, the unchanged too.
struct CompareManifests {
  using Reply = analysis::Comparison;
  Scope scope;
  analysis::Range range{};
  Manifest base{};
  Manifest head{};
};

struct Log {
  using Reply = analysis::KernelLog;
  Scope scope;
  analysis::Range range{};
  bool with_launches = false;  ///< for the latest of each kernel
};

struct FindBlame {
  using Reply = analysis::Blame;
  Scope scope;
  analysis::Range range{};
  Metric metric = metric::registers;
  bool with_other_metrics = false;  ///< fills in Blame::other_findings
};

/// The units that this user built on this machine, each as it was built for the commit if it was, else as it was last.
/// With a pattern, only those that ever held such a kernel.
struct Replayable {
  using Reply = std::vector<ReplayableUnit>;
  Scope scope;
  std::string commit{};
  std::optional<Digest> measurement{};  ///< only as it was built for this one
};

struct FindGaps {
  using Reply = analysis::Gaps;
  Scope scope;
  analysis::Range range{};
};

/// Says that a walk over these commits will be asked for, and is answered at once.
struct ReadAhead {
  using Reply = std::size_t;
  Scope scope;
  analysis::Range range{};
};

struct GetOverview {
  using Reply = analysis::Overview;
  Scope scope;
};

/// Stores backfill's record. Its `head` is its commit, from whose tree the digests are taken.
struct AddReplay {
  using Reply = std::size_t;
  Scope scope;
  Record record{};
};

/// Stores the record of a log as it comes.
struct AddLog {
  using Reply = std::size_t;
  Scope scope;
  Record record{};
};

/// Notes which objects a build has under today's build files. The reply is the build's name.
struct NoteObjects {
  using Reply = std::string;
  Scope scope;
  analysis::ObjectList list{};
};

/// Tells history that the build of the scope's checkout has these measurements and nothing else. A build with a key is
/// kept for FindCleanBuilds too.
struct NoteCleanBuild {
  using Reply = std::size_t;
  Scope scope;
  analysis::CleanBuild build{};
};

/// Of every measurement and build entry that could be shared.
struct Identities {
  using Reply = std::vector<Digest>;
  Scope scope;
};

/// All that is not known; of one build, if the scope names one.
struct MakeExport {
  using Reply = analysis::Export;
  Scope scope;
  std::vector<Digest> known{};
};

/// All of the text or nothing.
struct TakeImport {
  using Reply = analysis::Intake;
  Scope scope;
  std::string text{};
  std::string name{};
};

/// Stores annotations. The reply is how many were new.
struct Annotate {
  using Reply = std::size_t;
  Scope scope;
  Strings annotations{};
};

/// Keeps what is recent, and what matches a working tree or any commit that a ref, a reflog or a worktree's HEAD can
/// reach. Keeps too what cannot be judged from here, and what alone shows the flags of a revision that is reached.
/// The reply is how many others there are.
struct CollectGarbage {
  using Reply = std::size_t;
  Scope scope;
  std::int64_t keep_since = 0;
  bool dry_run = false;
};

using Question =
    std::variant<Show, Diff, ListChanges, FindRecordedSides, ListCompiles, FindCompiles, FindCleanBuilds, AddLaunches,
                 CompareManifests, Log, FindBlame, Replayable, FindGaps, GetOverview, AddReplay, AddLog, NoteObjects,
                 NoteCleanBuild, Identities, MakeExport, TakeImport, Annotate, CollectGarbage, ReadAhead, DiffAttempts>;

template <class Kind, class... Kinds>
inline constexpr bool is_among = (std::is_same_v<Kind, Kinds> || ...);

/// Whether the answer depends on which units the build has now.
template <class Kind>
inline constexpr bool needs_current_units =
    is_among<Kind, Show, Diff, FindRecordedSides, Log, FindBlame, Replayable, FindGaps>;

template <class Kind>
inline constexpr bool walks_history = is_among<Kind, Log, FindBlame, FindGaps>;

template <class Kind>
inline constexpr bool may_name_new_build = is_among<Kind, NoteObjects, NoteCleanBuild, ListChanges, ListCompiles,
                                                    FindCompiles, FindCleanBuilds, AddLaunches, CompareManifests>;

}  // namespace regblame::protocol
