#pragma once
// What the command line asks the daemon: a struct for each question, which names the type of its reply.

#include <variant>

#include "core/history/answers.hpp"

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

/// As Diff, with each side on figures that stand for it.
struct AgainstBase {
  using Reply = core::Comparison;
  Scope scope;
  core::Range range{};
  std::string command{};        ///< the user's build
  std::string base_built_in{};  ///< the scratch checkout in which it has just built the base
  bool head_built = false;      ///< it has just built the other side too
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

/// For a checkout in which the whole build has just run from clean: notes that it has what was compiled there, and
/// nothing else. The reply is the build's name, or nothing if it compiled nothing.
struct NoteCleanBuild {
  using Reply = std::string;
  Scope scope;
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
    std::variant<Show, Diff, AgainstBase, Log, FindBlame, Replayable, FindGaps, GetOverview, AddReplay, AddLog,
                 NoteObjects, NoteCleanBuild, Identities, MakeExport, TakeImport, Annotate, CollectGarbage, ReadAhead>;

template <class Kind, class... Kinds>
inline constexpr bool is_among = (std::is_same_v<Kind, Kinds> || ...);

/// Whether the answer depends on which units the build has now.
template <class Kind>
inline constexpr bool needs_current_units =
    is_among<Kind, Show, Diff, AgainstBase, Log, FindBlame, Replayable, FindGaps>;

template <class Kind>
inline constexpr bool walks_history = is_among<Kind, Log, FindBlame, FindGaps>;

template <class Kind>
inline constexpr bool may_name_new_build = is_among<Kind, NoteObjects, NoteCleanBuild>;

}  // namespace regblame::protocol
