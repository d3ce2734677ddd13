#include "daemon/stores.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

namespace regblame::daemon {
namespace {

/// After a failure the database is left alone for so long, or each compile would wait for its lock.
constexpr std::int64_t rest_after_failure = 10'000'000'000;

/// Locked while a query, in any daemon, writes to the database.
fs::path notice_of(const fs::path& database) {
  return database.string() + ".writing";
}

bool may_write(const fs::path& path) {
  return ::access(path.c_str(), W_OK) == 0 || errno == ENOENT;
}

}  // namespace

storage::Store& LazyStore::get() {
  const auto stamp = system::stamp_of(database_);
  if (store_ && stamp && stamp->inode == inode_) return *store_;
  close();
  make_database_directory(database_.parent_path());
  store_ =
      std::make_unique<storage::Store>(database_.string(), !system::is_on_network(database_.parent_path()), patience_);
  inode_ = system::stamp_of(database_).value_or(system::FileStamp{}).inode;
  ++generation_;
  return *store_;
}

std::string LazyStore::set_aside() {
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

CompileStore::CompileStore(const fs::path& database)
    : database_(database), spool_(database), store_(database, [this] {
        gave_way_ = system::is_locked(notice_of(database_));
        return !gave_way_;
      }) {}

std::string CompileStore::record(const std::vector<Record>& records) {
  const std::scoped_lock lock(mutex_);
  std::string warning;
  for (int attempt = 0; attempt < 2 && system::now() >= resting_until_; ++attempt) {
    try {
      gave_way_ = false;
      store_.get().add(records);
      if (std::exchange(resting_until_, 0) != 0) spool_.remove(Spool::copy_into(store_.get(), spool_.files()));
      return warning;
    } catch (const std::exception& error) {
      if (gave_way_) break;
      if (attempt == 0 && storage::means_damage(error)) {
        warning = store_.set_aside();
        continue;
      }
      store_.close();
      resting_until_ = system::now() + rest_after_failure;
      const auto is_record = [](const fs::path& file) { return file.extension() == ".record"; };
      if (std::ranges::none_of(spool_.files(), is_record))
        warning = fmt::format("cannot write {}: {}; measurements are spooled, and will be taken in later",
                              database_.string(), error.what());
    }
  }
  for (const Record& record : records) spool_.add(record);
  return warning;
}

bool CompileStore::try_with_store(const std::function<void(storage::Store&)>& work) {
  const std::scoped_lock lock(mutex_);
  if (system::now() < resting_until_) return false;
  try {
    work(store_.get());
    return true;
  } catch (const std::exception& error) {
    if (!storage::means_damage(error) && !storage::means_busy(error)) store_.close();
    return false;
  }
}

void CompileStore::add_object(const Digest& content, const std::string& path, const LinkPart& part) {
  if (!try_with_store([&](storage::Store& store) { store.add_object(content, path, part); }))
    spool_.add_object(content, part);
}

std::optional<LinkPart> CompileStore::object(const Digest& content) {
  // The spool first: a query moves objects from there to the database.
  std::optional<LinkPart> part = spool_.object(content);
  if (!part) try_with_store([&](storage::Store& store) { part = store.object(content); });
  return part;
}

Kernels CompileStore::last_kernels(const Measurement& unit) {
  Kernels kernels;
  try_with_store([&](storage::Store& store) { kernels = store.last_kernels(unit); });
  return kernels;
}

Kernels CompileStore::kernels(const Measurement& stored) {
  Kernels found;
  try_with_store([&](storage::Store& store) { found = store.kernels(stored.kernel_set); });
  return found;
}

std::optional<Measurement> CompileStore::measurement(const Digest& identity) {
  std::optional<Measurement> found;
  try_with_store([&](storage::Store& store) { found = store.measurement(identity); });
  return found;
}

std::shared_ptr<const std::vector<analysis::Run>> CompileStore::runs() {
  std::shared_ptr<const std::vector<analysis::Run>> found = std::make_shared<const std::vector<analysis::Run>>();
  try_with_store([&](storage::Store& store) {
    if (const Strings lines = store.annotations_after(last_annotation_); !lines.empty()) {
      analysis::Annotations all{.proven = {}, .runs = *runs_};
      for (const std::string& line : lines) analysis::add_annotation(all, line);
      runs_ = std::make_shared<const std::vector<analysis::Run>>(std::move(all.runs));
    }
    found = runs_;
  });
  return found;
}

void CompileStore::count_skip(const std::string& reason, const Strings& sources) {
  try_with_store([&](storage::Store& store) { store.count_skip(reason, sources); });
}

QueryStore::QueryStore(const fs::path& database) : database_(database), spool_(database), store_(database, {}) {}

system::Descriptor QueryStore::announce_writing() const {
  return system::share_lock(notice_of(database_));
}

void QueryStore::add_build_entries(const std::vector<BuildEntry>& build_entries) {
  if (copy_) {
    if (copy_->store.get().add(build_entries) > 0)
      unsaved_entries_.insert(unsaved_entries_.end(), build_entries.begin(), build_entries.end());
    return;
  }
  try {
    write([&](storage::Store& store) { store.add(build_entries); });
  } catch (const std::exception&) {
    unsaved_entries_.insert(unsaved_entries_.end(), build_entries.begin(), build_entries.end());
  }
}

/// False if the database cannot be written.
bool QueryStore::take_in_spool() {
  if (!may_write(database_) || !may_write(database_.parent_path())) return false;
  try {
    store_.get();
    const std::vector<fs::path> files = spool_.files();
    if (files.empty() && unsaved_entries_.empty()) return true;
    write([&](storage::Store& store) {
      store.add(unsaved_entries_);
      spool_.remove(Spool::copy_into(store, files));
    });
    unsaved_entries_.clear();
    return true;
  } catch (const storage::NewerSchema&) {
    throw;
  } catch (const std::exception& error) {
    if (storage::means_damage(error)) throw std::runtime_error(store_.set_aside());
    store_.close();
    return false;
  }
}

QueryStore::Origin QueryStore::origin() const {
  return {system::stamp_of(database_), system::stamp_of(database_.string() + "-wal"), spool_.files()};
}

/// SQLite cannot even read a database with a write-ahead log in a directory that it may not write in.
void QueryStore::refresh_copy() {
  constexpr int most_attempts = 5;
  for (int attempt = 0; attempt < most_attempts && !(copy_ && copy_->origin == origin()); ++attempt) {
    copy_.reset();
    contents_.reset();
    auto copy = std::make_unique<Copy>();
    copy->origin = origin();
    for (const std::string suffix : {"", "-wal"}) {
      const fs::path file = database_.string() + suffix;
      const bool is_private = !copy->origin.spooled.empty() && ::access(file.c_str(), R_OK) != 0;
      if (is_private || !fs::is_regular_file(file)) continue;
      const fs::path duplicate = copy->directory.path() / ("history.db" + suffix);
      fs::copy_file(file, duplicate);
      fs::permissions(duplicate, fs::perms::owner_read | fs::perms::owner_write);
    }
    const Origin after = origin();
    const bool is_whole = after.database == copy->origin.database && after.log == copy->origin.log;
    if (!is_whole) continue;
    Spool::copy_into(copy->store.get(), copy->origin.spooled);
    copy->store.get().add(unsaved_entries_);
    copy_ = std::move(copy);
    return;
  }
  if (!copy_) throw std::runtime_error("it cannot be written, and kept changing while it was copied; try again");
}

const Measurement* QueryStore::measurement(const Digest& identity) const {
  const auto found = indexes_.find(identity);
  if (!contents_ || found == indexes_.end()) return nullptr;
  return contents_->measurements.at(found->second.begin()->second).get();
}

void QueryStore::refresh() {
  storage::Store& store = reader();
  if (!copy_ && std::exchange(generation_, store_.generation()) != store_.generation()) contents_.reset();
  if (!contents_) position_ = {};
  storage::News news = store.news(position_);
  if (contents_ && !news.from_start && news.measurements.empty() && !news.build_entries && news.annotations.empty())
    return;
  // Queries that are under way keep the copy that they have.
  contents_ = contents_ ? std::make_shared<Contents>(*contents_) : std::make_shared<Contents>();
  analysis::MeasurementList& all = contents_->measurements;
  if (news.from_start) {
    all.clear();
    indexes_.clear();
  }
  for (std::shared_ptr<const Measurement>& measurement : news.measurements) {
    const auto [index, is_new] = indexes_[measurement->identity].emplace(measurement->checkout, all.size());
    if (is_new) all.emplace_back();
    all[index->second] = std::move(measurement);
  }
  if (news.build_entries) contents_->build_entries = std::move(*news.build_entries);
  for (std::string& line : news.annotations)
    analysis::add_annotation(contents_->annotations, contents_->annotation_lines.emplace_back(std::move(line)));
}

std::shared_ptr<const Contents> QueryStore::contents() {
  if (!system::is_present(database_) && spooled() == 0 && unsaved_entries_.empty())
    return std::make_shared<const Contents>();
  const bool is_writable = take_in_spool();
  try {
    if (!is_writable) {
      refresh_copy();
    } else if (copy_) {
      copy_.reset();
      contents_.reset();
    }
    refresh();
  } catch (const storage::NewerSchema&) {
    throw;
  } catch (const std::exception& error) {
    if (is_writable && storage::means_damage(error)) throw std::runtime_error(store_.set_aside());
    throw std::runtime_error(fmt::format("cannot read {}: {}", database_.string(), error.what()));
  }
  return contents_;
}

}  // namespace regblame::daemon
