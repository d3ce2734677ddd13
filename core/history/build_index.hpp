#pragma once
// The measurements of one build, arranged so that those of a tree are found by lookups alone.

#include <map>
#include <set>
#include <unordered_map>

#include "core/history/measurement.hpp"

namespace regblame::core {

using Measurements = std::vector<const Measurement*>;
using MeasurementList = std::vector<std::shared_ptr<const Measurement>>;

struct SourceIndex {
  std::string path;
  bool in_tree = false;  ///< false for a generated source, and for a log's
  Measurements all;      ///< newest first, as are the lists below

  /// By the number of the list of inputs, then by the digest of those inputs.
  std::map<std::size_t, std::map<Digest, Measurements>> by_content;
  std::map<std::string, Measurements> pinned;

  /// (build files, flags, only by a replay): these flags were seen under those build files.
  std::set<std::tuple<Digest, Digest, bool>> seen_flags;
  /// For an output, the others that were built beside it with other flags, and under which build files.
  std::map<std::string, std::map<std::string, std::set<Digest>>> siblings;
  std::multimap<Digest, Listing> listings;
};

/// What depends on one path.
struct PathUse {
  std::vector<std::size_t> lists;
  std::optional<std::size_t> source;
};

class BuildIndex {
 public:
  /// Takes from `measurements` those of `build`, and imported ones that were made with the same flags and toolchain.
  BuildIndex(std::string build, const MeasurementList& measurements, const std::vector<Listing>& listings,
             Strings build_file_globs);

  const std::string& build() const { return build_; }
  const Strings& build_file_globs() const { return build_file_globs_; }
  const std::vector<SourceIndex>& sources() const { return sources_; }
  const std::unordered_map<std::string, PathUse>& paths() const { return paths_; }
  std::size_t list_count() const { return list_users_.size(); }
  const std::vector<std::size_t>& users_of_list(std::size_t list) const { return list_users_[list]; }
  bool has_listing(const Digest& build_files) const { return listed_.contains(build_files); }
  const std::multimap<std::string, std::size_t>& pinned_sources() const { return pinned_sources_; }

 private:
  std::size_t source_number(const std::string& path);
  void add(const Measurement& measurement);

  std::string build_;
  Strings build_file_globs_;
  MeasurementList kept_;
  std::vector<SourceIndex> sources_;
  std::unordered_map<std::string, PathUse> paths_;
  std::map<Digest, std::size_t> list_numbers_;
  std::vector<std::vector<std::size_t>> list_users_;
  std::set<Digest> listed_;
  std::multimap<std::string, std::size_t> pinned_sources_;
};

}  // namespace regblame::core
