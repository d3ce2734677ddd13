#pragma once
// What the command line asks the daemon: a struct for each question, which names the type of its reply.

#include <variant>

#include "core/gate/clean_build.hpp"
#include "core/gate/manifest.hpp"

namespace regblame::protocol {

/// The part of history that a question is about.
struct Scope {
  std::string root;
  std::string build{};  ///< empty: the latest
  std::string arch{};   ///< a glob; empty: all
  std::string pattern{};
  std::string source{};  ///< a glob or a folder; empty: all
};

/// An empty commit is the working tree.
struct Show {
  using Reply = core::Snapshot;
  Scope scope;
  std::string commit{};
  bool with_launches = false;  ///< which takes reading the sources
  bool with_measurements = false;
};

struct Diff {
  using Reply = core::Comparison;
  Scope scope;
  core::Range range{};
  bool with_unchanged = false;
  bool to_previous = false;  ///< in the place of the range: each unit's last compile here against the one before
};

/// The files that differ between two trees.
struct ListChanges {
  using Reply = std::vector<core::ChangedFile>;
  Scope scope;
  core::Range range{};
};

/// The two sides of a pull request, from what was recorded here.
struct FindRecordedSides {
  using Reply = core::RecordedSides;
  Scope scope;
  core::Range range{};
};

/// All that was compiled in the scope's checkout since then, oldest first.
struct ListCompiles {
  using Reply = std::vector<core::Record>;
  Scope scope;
  std::int64_t since = 0;
};

/// For each of these groups in the scope's checkout, the records with its keys; none unless all are there.
struct FindCompiles {
  using Reply = std::vector<std::vector<core::Record>>;
  Scope scope;
  std::vector<core::PlannedGroup> groups{};
};

/// The clean builds with that key whose measurements are all here and still valid, newest first.
struct FindCleanBuilds {
  using Reply = std::vector<core::CleanBuildRecords>;
  Scope scope;
  core::Digest key{};
};

/// Adds to kernels how they are launched in that commit, or in the scope's checkout.
struct AddLaunches {
  using Reply = core::Kernels;
  Scope scope;
  std::string commit{};
  core::Kernels kernels{};
};

/// Pairs the kernels of two manifests, the unchanged too.
struct CompareManifests {
  using Reply = core::Comparison;
  Scope scope;
  core::Range range{};
  core::Manifest base{};
  core::Manifest head{};
};

struct Log {
  using Reply = core::KernelLog;
  Scope scope;
  core::Range range{};
  bool with_launches = false;  ///< for the latest of each kernel
};

struct FindBlame {
  using Reply = core::Blame;
  Scope scope;
  core::Range range{};
  core::Metric metric = core::figure::registers;
};

/// The units that this user built on this machine, each as it was built for the commit if it was, else as it was last.
/// With a pattern, only those that ever held such a kernel.
struct Replayable {
  using Reply = std::vector<core::ReplayableUnit>;
  Scope scope;
  std::string commit{};
};

struct FindGaps {
  using Reply = core::Gaps;
  Scope scope;
  core::Range range{};
};

/// Says that a walk over these commits will be asked for, and is answered at once.
struct ReadAhead {
  using Reply = std::size_t;
  Scope scope;
  core::Range range{};
};

struct GetOverview {
  using Reply = core::Overview;
  Scope scope;
};

/// Stores backfill's record. Its `head` is its commit, from whose tree the digests are taken.
struct AddReplay {
  using Reply = std::size_t;
  Scope scope;
  core::Record record{};
};

/// Stores the record of a log as it comes.
struct AddLog {
  using Reply = std::size_t;
  Scope scope;
  core::Record record{};
};

/// Notes which objects a build has under today's build files. The reply is the build's name.
struct NoteObjects {
  using Reply = std::string;
  Scope scope;
  core::ObjectList list{};
};

/// Tells history that the build of the scope's checkout has these measurements and nothing else. A build with a key is
/// kept for FindCleanBuilds too.
struct NoteCleanBuild {
  using Reply = std::size_t;
  Scope scope;
  core::CleanBuild build{};
};

/// Of every measurement and build entry that could be shared.
struct Identities {
  using Reply = std::vector<core::Digest>;
  Scope scope;
};

/// All that is not known; of one build, if the scope names one.
struct MakeExport {
  using Reply = core::Export;
  Scope scope;
  std::vector<core::Digest> known{};
};

/// All of the text or nothing.
struct TakeImport {
  using Reply = core::Intake;
  Scope scope;
  std::string text{};
  std::string name{};
};

/// Stores annotations. The reply is how many were new.
struct Annotate {
  using Reply = std::size_t;
  Scope scope;
  core::Strings annotations{};
};

/// Keeps what is recent, and what matches a working tree or any commit that a ref, a reflog or a worktree's HEAD can
/// reach. Keeps too what cannot be judged from here, and what alone shows the flags of a state that is reached.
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
                 NoteCleanBuild, Identities, MakeExport, TakeImport, Annotate, CollectGarbage, ReadAhead>;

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
