#pragma once
// Which measurements belong to one tree. The rules are set out in docs/history.md.

#include "core/history/build_index.hpp"

namespace regblame::core {

enum class Standing { measured, assumed, unmeasured };

struct UnitState {
  std::string source;
  std::string variant;
  Standing standing = Standing::unmeasured;
  Measurements candidates;  ///< those made under these very build files come first, newest first
  std::size_t exact = 0;    ///< how many those are
  std::string reason;       ///< why it is unmeasured
};

/// How many first parents back a commit lies, if it is on that line at all.
using Distance = std::function<std::optional<std::size_t>(const std::string& commit)>;

/// The unit's figures: made at this commit, else at its nearest ancestor, else the newest.
/// With no `distance`, as for the working tree, the newest.
const Measurement* preferred(const UnitState& unit, const Distance& distance);

class TreeState {
 public:
  explicit TreeState(const BuildIndex& index);

  /// Moves the tree by one file. An empty id means that the file is not there.
  void change(const std::string& path, std::string_view from, std::string_view to);

  /// Which commit the tree is; empty if none. It selects the pinned measurements.
  void set_commit(const std::string& commit);

  /// For the working tree: says whether a measurement's generated inputs have changed since.
  void set_staleness(std::function<bool(const Measurement&)> is_stale);

  /// The sources whose units may be other than at the last call; at first, all.
  std::vector<std::size_t> take_changed_sources();

  /// None if the tree does not have that source in its build.
  std::vector<UnitState> units_of(std::size_t source) const;
  std::vector<UnitState> units() const;

  /// Every measurement whose inputs this tree holds, whatever its flags.
  Measurements matches_of(const SourceIndex& source) const;

  Digest build_files() const;
  /// Differs between two trees if a file that the source has ever read does.
  Digest content_key(std::size_t source) const;

 private:
  std::vector<const Listing*> listings_of(const SourceIndex& source) const;
  bool is_left_out(const SourceIndex& source) const;
  bool is_exact(const Measurement& measurement) const;
  bool is_confirmed(const SourceIndex& source, const Measurement& measurement) const;

  UnitState settle(const SourceIndex& source, std::string variant, const Measurements& matches) const;
  std::vector<UnitState> variants_of(const SourceIndex& source, const Measurements& matches,
                                     const Measurement& best) const;
  void mark(std::size_t source);

  const BuildIndex* index_;
  std::vector<Digest> sums_;
  std::vector<bool> present_;
  Digest usual_build_files_;
  Digest extra_build_files_;
  std::string commit_;
  std::function<bool(const Measurement&)> is_stale_;
  std::set<std::size_t> changed_;
  bool all_changed_ = true;
};

}  // namespace regblame::core
