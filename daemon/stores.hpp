#pragma once
// The database as the daemon uses it. Compiles and queries each have a connection of their own, and where a query is
// writing, a compile spools: it never waits for one.

#include <mutex>
#include <unordered_map>

#include "analysis/exchange/annotations.hpp"
#include "analysis/history/build_index.hpp"
#include "daemon/spool.hpp"
#include "system/socket.hpp"

namespace regblame::daemon {

/// A connection that is opened when it is needed, and again if the file is replaced.
class LazyStore {
 public:
  LazyStore(fs::path database, storage::Patience patience)
      : database_(std::move(database)), patience_(std::move(patience)) {}

  /// Throws if it cannot be opened.
  storage::Store& get();
  void close() { store_.reset(); }
  /// Grows each time that it is opened.
  std::size_t generation() const { return generation_; }

  /// Renames a damaged database. Returns what to tell the user.
  std::string set_aside();

 private:
  fs::path database_;
  storage::Patience patience_;
  std::unique_ptr<storage::Store> store_;
  std::uint64_t inode_ = 0;
  std::size_t generation_ = 0;
};

/// What compiles write. Safe for several threads.
class CompileStore {
 public:
  explicit CompileStore(const fs::path& database);

  /// Once it returns, the records are in the database or in the spool. Returns a warning for the user, once for each
  /// spell of trouble. Throws only if there is nowhere to put them.
  std::string record(const std::vector<Record>& records);

  void add_object(const Digest& content, const std::string& path, const LinkPart& part);
  std::optional<LinkPart> object(const Digest& content);

  /// As Store::last_kernels(); none if the database cannot be read.
  Kernels last_kernels(const Measurement& unit);
  std::optional<Measurement> measurement(const Digest& identity);
  Kernels kernels(const Measurement& stored);
  /// None if the database cannot be read.
  std::shared_ptr<const std::vector<analysis::Run>> runs();
  /// Failure is silent.
  void count_skip(const std::string& reason, const Strings& sources);

 private:
  bool try_with_store(const std::function<void(storage::Store&)>& work);

  fs::path database_;
  Spool spool_;
  std::mutex mutex_;
  LazyStore store_;
  std::shared_ptr<const std::vector<analysis::Run>> runs_ = std::make_shared<const std::vector<analysis::Run>>();
  std::int64_t last_annotation_ = 0;
  bool gave_way_ = false;
  std::int64_t resting_until_ = 0;
};

/// All that is recorded, at one moment.
struct Contents {
  analysis::MeasurementList measurements;
  std::vector<BuildEntry> build_entries;
  Strings annotation_lines;
  analysis::Annotations annotations;  ///< what those say
};

/// What queries read and write, with a copy of the measurements in memory. For one thread at a time.
class QueryStore {
 public:
  explicit QueryStore(const fs::path& database);
  const fs::path& database() const { return database_; }

  /// With what was spooled. The same object is returned until something changes.
  std::shared_ptr<const Contents> contents();

  /// One of those that contents() last gave; null if there is none.
  const Measurement* measurement(const Digest& identity) const;
  /// The store that contents() came from: the database, or where that cannot be written, a private copy of it.
  storage::Store& reader() { return copy_ ? copy_->store.get() : store_.get(); }

  /// Throws if the database cannot be written.
  template <class Work>
  auto write(Work work) {
    storage::Store& store = store_.get();
    const system::Descriptor notice = announce_writing();
    return work(store);
  }

  /// Where the database cannot be written, they last as long as this object.
  void add_build_entries(const std::vector<BuildEntry>& build_entries);

  /// Those that contents() has left out.
  std::size_t damaged_rows() { return contents_ ? reader().damaged_rows() : 0; }
  std::size_t spooled() const { return spool_.files().size(); }

 private:
  /// The database's files and the spool's, as they were at one moment.
  struct Origin {
    std::optional<system::FileStamp> database;
    std::optional<system::FileStamp> log;
    std::vector<fs::path> spooled;
    bool operator==(const Origin&) const = default;
  };
  struct Copy {
    Origin origin;
    system::TemporaryDirectory directory{"regblame-copy-", system::private_runtime_directory()};
    LazyStore store{directory.path() / "history.db", {}};
  };

  system::Descriptor announce_writing() const;
  bool take_in_spool();
  Origin origin() const;
  void refresh_copy();
  void refresh();

  fs::path database_;
  Spool spool_;
  LazyStore store_;
  std::unique_ptr<Copy> copy_;
  std::vector<BuildEntry> unsaved_entries_;
  std::size_t generation_ = 0;
  storage::Position position_;
  std::shared_ptr<Contents> contents_;
  /// Where each measurement is in contents_, by its identity and then its checkout.
  std::unordered_map<Digest, std::map<std::string, std::size_t>, DigestHash> indexes_;
};

}  // namespace regblame::daemon
