#pragma once
// The difference between two versions of a unit's files, in edits that can be applied one by one.

#include <functional>
#include <map>
#include <set>

#include "analysis/source/outline.hpp"

namespace regblame::analysis {

/// Lines [old_start, old_start + old_count) became [new_start, new_start + new_count), counting from 0.
struct LineChange {
  std::size_t old_start = 0;
  std::size_t old_count = 0;
  std::size_t new_start = 0;
  std::size_t new_count = 0;
};

/// From the @@ lines of a diff with no context.
std::vector<LineChange> parse_diff(std::string_view diff);

/// Where an unchanged line, counted from 1, is after the changes.
std::optional<std::size_t> line_after(std::size_t line, const std::vector<LineChange>& changes);
/// The same, but a line that changed gets the first of those that took its place.
std::size_t place_after(std::size_t line, const std::vector<LineChange>& changes);

struct FileDiff {
  std::string path;
  std::string before;
  std::string after;
  std::vector<LineChange> changes;  ///< may leave out lines in which only spaces changed
};

struct Edit {
  std::size_t file = 0;
  std::size_t hunk = 0;  ///< edits of one of the diff's hunks have one number
  LineChange lines;
  std::string scope;  ///< the top-level definition that it lies in
  Strings removed;    ///< tokens
  Strings added;
  bool in_signature = false;
  bool is_cosmetic = false;  ///< it changes only comments or layout, and can be left out
  std::ptrdiff_t opened_comments = 0;
  bool is_in_host_code = false;  ///< in a function that launches kernels, and holds no device code
  bool is_in_device_code = false;
  std::string repeated_edit{};  ///< as in a Hunk
};

/// The numbers of some edits.
using Selection = std::set<std::size_t>;

Selection united(Selection one, const Selection& other);
Selection less(Selection one, const Selection& other);

/// As it is shown to the user.
struct Hunk {
  std::string file;
  std::size_t line = 0;  ///< in the newer version, from 1
  std::string patch;
  std::vector<std::size_t> key_lines{};  ///< of a long one: which added lines, from 0, bring the most instructions
  std::string repeated_edit{};           ///< "float -> double", where `patch` is that one edit in many places
  std::size_t places = 1;

  bool operator==(const Hunk&) const = default;
};

class Patch {
 public:
  explicit Patch(std::vector<FileDiff> files);

  const std::vector<Edit>& edits() const { return edits_; }
  const std::vector<FileDiff>& files() const { return files_; }
  Selection everything() const;
  /// All but the cosmetic edits.
  Selection code() const;

  /// Each file's text with just these edits applied.
  std::map<std::string, std::string> apply(const Selection& selection) const;

  /// Neighbouring edits become one hunk where `joins` says so. So do all places of a repeated edit.
  std::vector<Hunk> hunks(const Selection& selection, const std::function<bool(std::size_t, std::size_t)>& joins) const;

  /// Of every file, before and after.
  const std::vector<Definition>& old_definitions() const { return old_definitions_; }
  const std::vector<Definition>& new_definitions() const { return new_definitions_; }

 private:
  std::vector<FileDiff> files_;
  std::vector<Edit> edits_;
  std::vector<Definition> old_definitions_;
  std::vector<Definition> new_definitions_;
};

}  // namespace regblame::analysis
