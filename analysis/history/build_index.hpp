#pragma once
// The measurements that make up one build's history, arranged so that those of a tree are found by lookups alone.

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>

#include "model/measurement.hpp"

namespace regblame::analysis {

using Measurements = std::vector<const Measurement*>;
using MeasurementList = std::vector<std::shared_ptr<const Measurement>>;

/// Keeps only the wanted ones, if there is any, and returns whether there is.
template <class Predicate>
bool keep_if_any(Measurements& measurements, Predicate wanted) {
  if (std::ranges::none_of(measurements, wanted)) return false;
  std::erase_if(measurements, std::not_fn(wanted));
  return true;
}

/// Whose history is meant.
struct Scope {
  std::string build{};
  Strings earlier_directories{};  ///< the throw-away builds that this one continues
  std::string checkout{};         ///< the root of the checkout that asks
  Strings build_file_globs{};
  Strings architectures{};  ///< empty: all

  auto operator<=>(const Scope&) const = default;
};

struct SourceIndex {
  std::string path;
  bool in_tree = false;  ///< false for a generated source, and for a log's
  Measurements all;      ///< newest first, as are the lists below
  Measurements own;      ///< those compiled in this checkout, into this build

  /// By the number of the list of inputs, then by the digest of those inputs.
  std::map<std::size_t, std::map<Digest, Measurements>> by_content;
  std::map<std::string, Measurements> commit_only;

  /// (build files, flags, only by a replay): these flags were seen under those build files.
  std::set<std::tuple<Digest, Digest, bool>> seen_flags;
  /// (build configuration, outcome_of_build_config()): that build configuration was seen to give these flags and
  /// generated files.
  std::set<std::pair<Digest, Digest>> seen_build_configs;
  /// By build configuration, one of `own` for each of the flags and toolchain that this checkout has used under it.
  std::map<Digest, Measurements> own_flags;
  /// The build configurations under which a scratch build gave it flags and toolchain that this checkout uses too.
  /// Where another scratch build under such a build configuration has other flags, that commit's code gave them, as a
  /// header that the build reads does.
  std::set<Digest> reproduced_build_configs;
  /// For an output, the others that were built beside it with other flags, and under which build files.
  std::map<std::string, std::map<std::string, std::set<Digest>>> siblings;
  std::multimap<Digest, BuildEntry> build_entries;
};

/// What depends on one path.
struct PathUse {
  std::vector<std::size_t> lists;
  std::optional<std::size_t> source;
};

class BuildIndex {
 public:
  /// Takes the measurements of the scope's build, and those from anywhere else that were made of the same source with
  /// the same flags and toolchain.
  BuildIndex(Scope scope, const MeasurementList& measurements, const std::vector<BuildEntry>& build_entries);

  const Scope& scope() const { return scope_; }
  const std::string& build() const { return scope_.build; }
  const Strings& build_file_globs() const { return scope_.build_file_globs; }
  const std::vector<SourceIndex>& sources() const { return sources_; }
  const std::unordered_map<std::string, PathUse>& paths() const { return paths_; }
  std::size_t list_count() const { return list_users_.size(); }
  const std::vector<std::size_t>& users_of_list(std::size_t list) const { return list_users_[list]; }
  const std::multimap<std::string, std::size_t>& commit_only_sources() const { return commit_only_sources_; }

  bool is_build_script(const std::string& path) const { return build_scripts_.contains(path); }

  /// Whether it was compiled in this checkout, into this build.
  bool is_own(const Measurement& measurement) const;
  bool has_own() const { return has_own_; }

  /// `state` is a digest of build files, or a build configuration.
  bool has_build_entries(const Digest& state) const { return listed_.contains(state); }
  bool has_own_build_entries(const Digest& state) const { return listed_here_.contains(state); }

  /// The sources of which anything is known under that build configuration.
  const std::set<std::size_t>& sources_under(const Digest& build_config) const;

  /// The architectures, with those together that were always built together.
  std::vector<Strings> architecture_groups() const;

 private:
  bool is_in_build(const std::string& build) const;
  void borrow(const MeasurementList& measurements);
  void drop_other_architectures();
  void number_sources(const std::vector<BuildEntry>& build_entries);
  void add(const Measurement& measurement);
  void add(const BuildEntry& build_entry);

  Scope scope_;
  MeasurementList kept_;
  bool has_own_ = false;
  std::vector<SourceIndex> sources_;
  std::unordered_map<std::string, PathUse> paths_;
  std::map<Digest, std::size_t> list_numbers_;
  std::vector<std::vector<std::size_t>> list_users_;
  std::set<std::string> build_scripts_;
  std::set<Digest> listed_;
  std::set<Digest> listed_here_;
  std::map<Digest, std::set<std::size_t>> sources_by_build_config_;
  std::multimap<std::string, std::size_t> commit_only_sources_;
};

}  // namespace regblame::analysis
