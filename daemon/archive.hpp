#pragma once
// The database as the daemon uses it: opened when needed, with a spool for when it cannot be written,
// and with a copy of the measurements in memory for queries. Safe for several threads.

#include <mutex>

#include "core/history/build_index.hpp"
#include "storage/store.hpp"
#include "system/files.hpp"

namespace regblame::daemon {

/// All that is recorded, at one moment.
struct Contents {
  core::MeasurementList measurements;
  std::vector<core::Listing> listings;
};

class Archive {
 public:
  explicit Archive(fs::path database) : database_(std::move(database)) {}
  const fs::path& database() const { return database_; }

  /// Once it returns, the records are in the database or in the spool. Returns a warning for the user, once for each
  /// spell of trouble. Throws only if there is nowhere to put them.
  std::string record(const std::vector<core::Record>& records);

  /// Takes in what was spooled first. The same object is returned until something changes.
  std::shared_ptr<const Contents> contents();

  /// Runs `work` with the store to itself. Throws if the database cannot be opened.
  template <class Work>
  auto with_store(Work work) {
    const std::scoped_lock lock(mutex_);
    return work(store());
  }

  /// For what a build can do without: failure is silent, and a database in trouble is not waited for.
  void try_with_store(const std::function<void(storage::Store&)>& work);

  std::size_t spooled() const;

 private:
  storage::Store& store();
  void close();
  std::string set_aside();
  std::vector<fs::path> spool_folders() const;
  std::vector<fs::path> spool_files() const;
  void spool(const core::Record& record) const;
  void take_in_spool();
  void refresh();

  fs::path database_;
  std::mutex mutex_;
  std::unique_ptr<storage::Store> store_;
  std::uint64_t inode_ = 0;
  std::int64_t resting_until_ = 0;
  storage::Position position_;
  std::shared_ptr<Contents> contents_;
  std::map<core::Digest, std::size_t> places_;
};

}  // namespace regblame::daemon
