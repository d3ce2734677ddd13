#pragma once
// Where records and relocatable objects wait while the database cannot be written: a file for each, beside the
// database, or else on this machine's own disk.

#include "model/measurement.hpp"
#include "storage/store.hpp"
#include "system/files.hpp"

namespace regblame::daemon {

/// Never brings back the .git of a repository that was deleted.
void make_database_directory(const fs::path& directory);

class Spool {
 public:
  explicit Spool(const fs::path& database);

  /// Both throw if there is nowhere to put it.
  void add(const Record& record) const;
  void add_object(const Digest& content, const LinkPart& part) const;

  std::optional<LinkPart> object(const Digest& content) const;

  /// Sorted.
  std::vector<fs::path> files() const;

  /// Adds what these files hold. One that is damaged is renamed, and one that cannot be read is passed over.
  /// Returns those that were added.
  static std::vector<fs::path> copy_into(storage::Store& store, const std::vector<fs::path>& files);

  void remove(const std::vector<fs::path>& files) const;

 private:
  void write(const std::string& name, const std::string& bytes) const;

  std::vector<fs::path> directories_;
};

}  // namespace regblame::daemon
