#pragma once
// A checkout in a temporary directory. It is a repository of its own, which reads the user's objects and settings and
// has a copy of their refs. So no git command that runs in it writes to theirs, and a kill leaves nothing to fix.

#include <map>
#include <set>

#include "analysis/hunks/patch.hpp"
#include "analysis/source/shadowing.hpp"
#include "system/checkout.hpp"
#include "system/git.hpp"
#include "system/interrupt.hpp"

namespace regblame::replay {

/// Texts to put over a commit, by path from the root. Nothing means that the file is not there.
using Overlay = std::map<std::string, std::optional<std::string>>;

/// A commit, perhaps changed. With no commit, the overlay alone.
struct Version {
  std::string commit;
  Overlay overlay{};
  bool is_reduced = false;                     ///< down to some kernels
  std::map<std::string, std::string> links{};  ///< symbolic links to put over it, with their targets
  Strings left_out{};  ///< files that are not added to git, and may as well be a build's products
};

/// HEAD with the user's changes to sources and headers. `inputs` are known to matter, whatever their names.
Version working_version(const fs::path& root, const std::string& head, const Strings& inputs);

/// HEAD with all of the user's changes, and the sources and scripts that are not added yet, in submodules too.
Version whole_working_version(const system::Git& git);

/// Every file below `top`, from there, but for git's own.
analysis::PathsByName paths_below(const fs::path& top);

/// By git's diff, with no context, and blind to spaces.
std::vector<analysis::LineChange> line_changes(const std::string& before, const std::string& after);

/// As "git apply" takes it. Empty if the texts are the same.
std::string unified_diff(const std::string& path, const std::string& before, const std::string& after);

class Scratch {
 public:
  explicit Scratch(const fs::path& project_root);

  const fs::path& project_root() const { return project_root_; }
  /// The project's root in the checkout.
  const fs::path& root() const { return root_; }
  /// Holds the checkout, and all that file() names.
  const fs::path& directory() const { return directory_.path(); }
  /// For outputs; outside the checkout.
  fs::path file(const std::string& name) const { return directory_.path() / name; }

  /// From now on only sources, headers, and files with the suffix of one of these are checked out, and Git LFS fetches
  /// no others than these.
  void narrow_to(const Strings& inputs);
  /// Undoes that. Returns whether it makes a difference.
  bool widen();
  void show(const Version& version);

  /// Of the checkout, from its top.
  const analysis::PathsByName& paths_by_name() const;
  /// Adds a file that no commit holds, until the next show().
  void add_generated(const std::string& path, const std::string& text);
  bool is_generated(const std::string& path) const { return generated_.contains(path); }

 private:
  void check_out(const system::Checkout& original, const fs::path& copy, const std::string& commit);
  std::string sparse_patterns(const system::Checkout& original) const;
  void fetch_large_inputs(const system::Git& git, const system::Environment& variables) const;
  void put_link(const std::string& path, const std::string& target);
  void put(const std::string& path, const std::optional<std::string>& text);

  fs::path project_root_;
  std::optional<system::Checkout> checkout_;
  system::ScratchDirectory directory_;
  fs::path root_;
  std::string commit_;
  std::set<std::string> inputs_;
  std::set<std::string> suffixes_;  ///< empty: all
  bool is_widened_ = false;
  Overlay displaced_;
  std::set<std::string> generated_;
  mutable std::optional<analysis::PathsByName> paths_by_name_;
};

}  // namespace regblame::replay
