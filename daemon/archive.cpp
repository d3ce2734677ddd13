#include "daemon/archive.hpp"

#include <fmt/core.h>

#include "core/codec.hpp"
#include "protocol/client.hpp"

namespace regblame::daemon {
namespace {

/// After a failure the database is left alone for so long, or each compile would wait for its lock.
constexpr std::int64_t rest_after_failure = 10'000'000'000;

/// Never brings back the .git of a repository that was deleted.
void make_folder(const fs::path& folder) {
  for (fs::path above = folder; above.has_relative_path(); above = above.parent_path()) {
    if (above.filename() == ".git" && !system::is_present(above)) throw std::runtime_error(above.string() + " is gone");
  }
  fs::create_directories(folder);
}

}  // namespace

storage::Store& Archive::store() {
  const auto stamp = system::stamp_of(database_);
  if (store_ && (!stamp || stamp->inode != inode_)) close();
  if (store_) return *store_;
  make_folder(database_.parent_path());
  store_ = std::make_unique<storage::Store>(database_.string(), !system::is_on_network(database_.parent_path()));
  inode_ = system::stamp_of(database_).value_or(system::FileStamp{}).inode;
  return *store_;
}

void Archive::close() {
  store_.reset();
  position_ = {};
  contents_.reset();
}

std::string Archive::set_aside() {
  const bool replaced = store_ && system::stamp_of(database_).value_or(system::FileStamp{}).inode != inode_;
  const std::string aside = fmt::format("{}.damaged-{}", database_.string(), system::now());
  for (const char* suffix : {"-wal", "-shm", ""}) {
    std::error_code absent;
    if (!replaced) fs::rename(database_.string() + suffix, aside + suffix, absent);
  }
  close();
  return fmt::format("{} is damaged; it was set aside as {}, and a new history was begun", database_.string(),
                     fs::path(aside).filename().string());
}

/// Beside the database, or else on this machine's own disk.
std::vector<fs::path> Archive::spool_folders() const {
  std::vector<fs::path> folders{database_.string() + ".spool"};
  try {
    folders.push_back(protocol::endpoint_of(database_).spool);
  } catch (const std::exception&) {
    return folders;
  }
  return folders;
}

std::vector<fs::path> Archive::spool_files() const {
  std::vector<fs::path> files;
  for (const fs::path& folder : spool_folders()) {
    std::error_code absent;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, absent)) {
      if (entry.path().extension() == ".record") files.push_back(entry.path());
    }
  }
  return files;
}

std::size_t Archive::spooled() const {
  return spool_files().size();
}

void Archive::spool(const core::Record& record) const {
  const std::string bytes = core::encode(record);
  const std::vector<fs::path> folders = spool_folders();
  for (const fs::path& folder : folders) {
    try {
      make_folder(folder);
      system::replace_file(folder / (core::to_hex(core::digest_of(bytes)) + ".record"), bytes);
      return;
    } catch (const std::exception&) {
      if (&folder == &folders.back()) throw;
    }
  }
}

void Archive::take_in_spool() {
  for (const fs::path& file : spool_files()) {
    const auto bytes = system::read_file_if_present(file);
    if (!bytes) continue;  // another daemon was quicker
    std::error_code ignored;
    if (core::to_hex(core::digest_of(*bytes)) == file.stem()) {
      store().add(std::vector{core::decode<core::Record>(*bytes)});
      fs::remove(file, ignored);
    } else {
      fs::rename(file, file.string() + ".damaged", ignored);
    }
  }
  for (const fs::path& folder : spool_folders()) {
    std::error_code not_empty;
    fs::remove(folder, not_empty);
  }
}

std::string Archive::record(const std::vector<core::Record>& records) {
  const std::scoped_lock lock(mutex_);
  std::string warning;
  for (int attempt = 0; attempt < 2 && system::now() >= resting_until_; ++attempt) {
    try {
      store().add(records);
      if (std::exchange(resting_until_, 0) != 0) take_in_spool();
      return warning;
    } catch (const std::exception& error) {
      if (attempt == 0 && storage::means_damage(error)) {
        warning = set_aside();
        continue;
      }
      close();
      resting_until_ = system::now() + rest_after_failure;
      if (spooled() == 0)
        warning = fmt::format("cannot write {}: {}; figures are spooled, and will be taken in later",
                              database_.string(), error.what());
    }
  }
  for (const core::Record& record : records) spool(record);
  return warning;
}

void Archive::try_with_store(const std::function<void(storage::Store&)>& work) {
  const std::scoped_lock lock(mutex_);
  try {
    if (system::now() >= resting_until_) work(store());
  } catch (const std::exception& error) {
    if (!storage::means_damage(error)) close();
  }
}

void Archive::refresh() {
  storage::Store& opened = store();
  storage::News news = opened.news(position_);
  if (contents_ && !news.from_start && news.measurements.empty() && !news.listings) return;
  // Queries that are under way keep the copy that they have.
  contents_ = contents_ ? std::make_shared<Contents>(*contents_) : std::make_shared<Contents>();
  core::MeasurementList& all = contents_->measurements;
  if (news.from_start) {
    all.clear();
    places_.clear();
  }
  for (core::Measurement& measurement : news.measurements) {
    const auto [place, is_new] = places_.emplace(measurement.identity, all.size());
    if (is_new) all.emplace_back();
    all[place->second] = std::make_shared<const core::Measurement>(std::move(measurement));
  }
  if (news.listings) contents_->listings = std::move(*news.listings);
}

std::shared_ptr<const Contents> Archive::contents() {
  const std::scoped_lock lock(mutex_);
  if (!system::is_present(database_) && spooled() == 0) return std::make_shared<const Contents>();
  try {
    try {
      take_in_spool();
      resting_until_ = 0;
    } catch (const std::exception& error) {
      if (storage::means_damage(error)) throw;
      close();  // what cannot be written may still be read
    }
    refresh();
  } catch (const storage::NewerSchema&) {
    throw;
  } catch (const std::exception& error) {
    throw std::runtime_error(storage::means_damage(error)
                                 ? set_aside()
                                 : fmt::format("cannot read {}: {}", database_.string(), error.what()));
  }
  return contents_;
}

}  // namespace regblame::daemon
