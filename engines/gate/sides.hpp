#pragma once
// The three ways to get the manifests of a pull request's two sides.

#include <algorithm>
#include <memory>

#include "engines/builds/scratch_build.hpp"
#include "output/commands/verdicts.hpp"
#include "replay/evaluator.hpp"

namespace regblame::engines {

/// What a check is about.
struct SidesRequest {
  Range range;            ///< with no `from` there is no base; with no `to` the head is the working tree
  std::string command{};  ///< that configures, or that builds
  std::function<bool(const std::string& source)> covers{};
  /// Whether a unit is wanted for its budget, even if it did not change.
  std::function<bool(const std::string& source)> is_wanted_unchanged{};
  bool judges_every_budget = false;  ///< so a rule that matches no kernel shows
  bool is_strict = false;
  std::size_t jobs = 0;
};

struct Side {
  Manifest manifest{};
  std::shared_ptr<const ScratchBuild> build{};  ///< null if the side was not checked out
};

struct Sides {
  Side base{};
  Side head{};
  std::string build{};
  output::Coverage coverage{};
  std::vector<Unknown> unknowns{};  ///< besides the unmeasured units of the manifests
  std::set<std::string> sources{};  ///< all of the head's, those that were not measured too

  void add_unknown(UnknownKind kind, std::string reason) { unknowns.push_back({"", std::move(reason), kind}); }
  bool has_failed() const { return std::ranges::count(unknowns, UnknownKind::side_failed, &Unknown::kind) > 0; }
};

/// Configures each side, and compiles the units whose keys differ and are not on record.
Sides sides_by_configuring(Session& session, const SidesRequest& request);
/// Builds each side from clean, unless that is on record.
Sides sides_by_building(Session& session, const SidesRequest& request);
/// From what was recorded here, with the few compiles that the base lacks.
Sides sides_on_record(Session& session, const SidesRequest& request);

/// A compile that is killed has that for its error, so that the verdict is "cannot tell".
replay::Evaluation evaluate_base(replay::CompilePool& pool, const ReplayableUnit& unit, const std::string& commit,
                                 const replay::Variation& variation = {});

/// A commit, or with none the working tree; then `sides` gets a note of the files that are left out.
replay::Version version_of_head(const Session& session, const std::string& commit, Sides& sides);
std::string name_of_base(const SidesRequest& request);

/// Says which GPU sources of a pull request neither side's build reads. `read` are the files that they do read.
void note_unread_sources(Sides& sides, const std::vector<analysis::ChangedFile>& changed,
                         const std::set<std::string>& read);

/// Calls `run`, and throws BuildFailure if the checkout then lacks a commit of a submodule that the pull request moves.
void run_with_submodules(const ScratchBuild& build, const std::vector<analysis::ChangedFile>& changed,
                         const std::function<void()>& run);

}  // namespace regblame::engines
