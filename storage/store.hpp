#pragma once
// The history database. Several processes may have it open; one Store is for one thread at a time.

#include <map>
#include <set>
#include <stdexcept>
#include <unordered_map>

#include <functional>
#include "model/measurement.hpp"

namespace regblame::storage {

class Connection;
class Rows;

struct NewerSchema : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Whether an error from a Store says that the file is not a sound database.
bool means_damage(const std::exception& error);

/// Whether it says that somebody else is writing.
bool means_busy(const std::exception& error);

/// Asked again and again while somebody else holds the database, for three seconds at most: is it worth waiting?
using Patience = std::function<bool()>;

struct Skips {
  std::int64_t count = 0;
  Strings sources;
};

/// What a reader has seen so far.
struct Position {
  std::int64_t measurement = 0;
  std::int64_t removals = -1;
  std::int64_t build_entries = -1;
  std::int64_t annotation = 0;
};

struct News {
  bool from_start = false;  ///< forget all earlier measurements
  std::vector<std::shared_ptr<const Measurement>>
      measurements;                                      ///< each takes the place of any with its identity and checkout
  std::optional<std::vector<BuildEntry>> build_entries;  ///< all of them, if any changed
  Strings annotations;
};

class Store {
 public:
  Store(const std::string& path, bool write_ahead_log, Patience patience = {});
  Store(const Store&) = delete;
  Store& operator=(const Store&) = delete;
  ~Store();

  /// In one transaction. A measurement that a checkout repeats replaces the earlier one; an import replaces none.
  /// Returns how many were not there before.
  std::size_t add(const std::vector<Record>& records);

  /// Of two listings of one object, the newer stays. Returns how many changed anything.
  std::size_t add(const std::vector<BuildEntry>& build_entries);

  /// Returns how many were not there before.
  std::size_t annotate(const Strings& annotations);
  /// Moves `last` on. One that does not have its digest is damaged, and left out.
  Strings annotations_after(std::int64_t& last);
  /// How many of those this Store has met.
  std::size_t damaged_rows() const { return damaged_annotations_.size(); }
  void remove_damaged_rows();
  /// Moves `position` on.
  News news(Position& position);

  Kernels kernels(std::int64_t kernel_set);
  /// Of the latest compile of that source into that output, in its checkout and build, and at its stage.
  Kernels last_kernels(const Measurement& unit);
  std::optional<Measurement> measurement(const Digest& identity);
  /// Nothing for one that is damaged.
  std::optional<Recipe> recipe(std::int64_t id);

  /// The sources that ever held a kernel with a symbol that `wanted` takes.
  std::set<std::string> sources_with(const std::function<bool(const std::string& symbol)>& wanted);

  void add_object(const Digest& content, const std::string& path, const LinkPart& part);
  std::optional<LinkPart> object(const Digest& content);

  void count_skip(const std::string& reason, const Strings& sources = {});
  std::map<std::string, Skips> skips();

  /// Drops these measurements and all that only they used, and gives the space back.
  void remove(const std::vector<const Measurement*>& measurements);

 private:
  bool add_one(const Record& record);
  std::int64_t intern(const TextList& list);
  std::int64_t intern(const Kernels& kernels);
  std::int64_t intern(const Recipe& recipe);
  const TextList& list(std::int64_t id);
  const std::string& symbol(std::int64_t id);
  const TextList& architectures(const std::string& column);
  Measurement measurement_in(Rows& rows);

  std::unique_ptr<Connection> connection_;
  std::set<std::int64_t> damaged_annotations_;
  const std::string insert_kernel_;
  const std::string select_kernels_;
  // Ids are never used twice, so what was read once stays true.
  std::unordered_map<std::int64_t, TextList> lists_;
  std::unordered_map<std::int64_t, std::string> symbols_;
  std::unordered_map<std::string, TextList> architectures_;
};

}  // namespace regblame::storage
