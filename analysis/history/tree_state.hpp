#pragma once
// Which measurements belong to one tree. The rules are set out in docs/internals.md.

#include "analysis/history/answers.hpp"
#include "analysis/history/build_index.hpp"

namespace regblame::analysis {

enum class Evidence { measured, assumed, unmeasured };

struct UnitState {
  std::string source;
  std::string variant;
  Evidence evidence = Evidence::unmeasured;
  /// For a commit, those made under these very build files come first, newest first. For the working tree, those
  /// that were built here.
  Measurements candidates{};
  std::size_t exact = 0;  ///< how many were made under these very build files
  /// Their flags and generated files were seen under this tree's very build configuration. Says nothing of those that
  /// have no build configuration.
  bool build_config_confirmed = false;
  /// They were made somewhere else, with flags and toolchain that this checkout does not use under this build
  /// configuration.
  bool other_flags = false;
  /// For the working tree: they were made somewhere else, with other flags and toolchain than the unit's last compile
  /// here.
  bool not_this_build = false;

  std::string reason{};  ///< why it is unmeasured
  UnknownKind kind = UnknownKind::not_compiled;
  const Measurement* failed_link = nullptr;
};

/// How many first parents back a commit lies, if it is on that line at all.
using Distance = std::function<std::optional<std::size_t>(const std::string& commit)>;

/// The unit's metrics: made at this commit, else at its nearest ancestor, else the newest.
/// With no `distance`, as for the working tree, the first candidate.
const Measurement* preferred(const UnitState& unit, const Distance& distance);

/// What is known of the working tree, and of no commit.
struct WorkingTree {
  /// Whether a measurement's generated inputs have changed since.
  std::function<bool(const Measurement&)> is_stale;
  Digest build_code{};
  /// Whether those that have changed are all older than the build configuration, as after a checkout with no build.
  std::function<bool(const Measurement&)> is_left_over = [](const Measurement&) { return false; };
};

class TreeState {
 public:
  explicit TreeState(const BuildIndex& index);

  /// Moves the tree by one file. An empty id means that the file is not there.
  void change(const std::string& path, std::string_view from, std::string_view to);

  /// Which commit the tree is; empty if none. It selects the measurements that hold for one commit only.
  void set_commit(const std::string& commit);

  /// Nothing makes it a commit's tree again.
  void set_working_tree(std::optional<WorkingTree> working);

  /// The sources whose units may be other than at the last call; at first, all.
  std::vector<std::size_t> take_changed_sources();

  /// None if the tree does not have that source in its build.
  std::vector<UnitState> units_of(std::size_t source) const;
  std::vector<UnitState> units() const;

  /// Every measurement whose inputs this tree holds, whatever its flags.
  Measurements matches_of(const SourceIndex& source) const;

  Digest build_files() const;
  const Digest& build_config() const { return build_config_; }
  /// Differs between two trees if a file that the source has ever read does.
  Digest content_key(std::size_t source) const;

 private:
  /// What one build system said of a source in this state.
  struct Listed {
    std::vector<const BuildEntry*> objects;
    bool by_build_config = false;
    std::int64_t time = 0;
  };

  std::optional<Listed> listed_under(const Digest& state, const SourceIndex& source) const;
  std::optional<Listed> listed(const SourceIndex& source) const;
  bool is_left_out(const SourceIndex& source) const;
  bool is_ptx_target(const SourceIndex& source) const;
  bool has_generated_source(const SourceIndex& source, const Measurements& matches) const;
  std::optional<std::string> missing_submodule_of(const SourceIndex& source) const;

  bool is_exact(const Measurement& measurement) const;
  bool has_flags_confirmed(const SourceIndex& source, const Measurement& measurement) const;
  bool has_build_config_confirmed(const SourceIndex& source, const Measurement& measurement) const;
  bool has_scripts_confirmed(const SourceIndex& source, const Measurement& measurement) const;
  bool is_confirmed(const SourceIndex& source, const Measurement& measurement) const;

  void drop_stale(const SourceIndex& source, Measurements& matches) const;
  UnitState unmatched(const SourceIndex& source, std::string variant) const;
  UnitState best_evidence(const SourceIndex& source, const Measurements& matches) const;
  void prefer_own_flags(const SourceIndex& source, UnitState& unit) const;
  void prefer_own_build(const SourceIndex& source, const Measurements& matches, UnitState& unit) const;
  UnitState settle(const SourceIndex& source, std::string variant, const Measurements& matches) const;
  std::vector<UnitState> variants_of(const SourceIndex& source, const Measurements& matches,
                                     const Measurement& best) const;
  void mark(std::size_t source);

  const BuildIndex* index_;
  std::vector<Digest> sums_;
  std::vector<bool> present_;
  Digest usual_build_files_;
  Digest extra_build_files_;
  Digest build_config_ = no_build_config;
  Digest build_config_when_taken_;
  std::map<std::string, Digest, std::less<>> build_scripts_;
  std::set<std::string> missing_submodules_;
  std::string commit_;
  std::optional<WorkingTree> working_;
  std::set<std::size_t> changed_;
  bool all_changed_ = true;
};

}  // namespace regblame::analysis
