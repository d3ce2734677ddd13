#include "daemon/spool.hpp"

#include <algorithm>

#include "protocol/client.hpp"
#include "protocol/codec.hpp"
#include "protocol/framing.hpp"

namespace regblame::daemon {
namespace {

// A record is DIGEST.record, and an object CONTENT.DIGEST.object, with the digest of the file's own bytes.
constexpr const char* record_suffix = ".record";
constexpr const char* object_suffix = ".object";

std::string digest_name(const std::string& bytes) {
  return to_hex(digest_of(bytes));
}

template <class Value>
std::optional<Value> read_spooled(const fs::path& file) {
  std::string bytes;
  try {
    if (!fs::is_regular_file(file)) return std::nullopt;
    bytes = system::read_file(file, protocol::largest_message);
  } catch (const std::runtime_error&) {
    return std::nullopt;  // another user's, or another daemon was quicker
  }
  try {
    if (!file.stem().native().ends_with(digest_name(bytes))) throw std::runtime_error("it does not match its name");

    return protocol::decode<Value>(bytes);
  } catch (const std::runtime_error&) {
    std::error_code ignored;
    fs::rename(file, file.string() + ".damaged", ignored);
    return std::nullopt;
  }
}

}  // namespace

void make_database_directory(const fs::path& directory) {
  for (fs::path above = directory; above.has_relative_path(); above = above.parent_path()) {
    if (above.filename() == ".git" && !system::is_present(above)) throw std::runtime_error(above.string() + " is gone");
  }
  fs::create_directories(directory);
}

Spool::Spool(const fs::path& database) : directories_{database.string() + ".spool"} {
  try {
    directories_.push_back(protocol::endpoint_of(database).spool);
  } catch (const std::exception&) {
    return;  // there is no private directory on this machine
  }
}

void Spool::write(const std::string& name, const std::string& bytes) const {
  for (const fs::path& directory : directories_) {
    try {
      make_database_directory(directory);
      system::replace_file(directory / name, bytes);
      return;
    } catch (const std::exception&) {
      if (&directory == &directories_.back()) throw;
    }
  }
}

void Spool::add(const Record& record) const {
  const std::string bytes = protocol::encode(record);
  write(digest_name(bytes) + record_suffix, bytes);
}

void Spool::add_object(const Digest& content, const LinkPart& part) const {
  const std::string bytes = protocol::encode(part);
  write(to_hex(content) + "." + digest_name(bytes) + object_suffix, bytes);
}

std::optional<LinkPart> Spool::object(const Digest& content) const {
  for (const fs::path& file : files()) {
    if (file.extension() == object_suffix && file.filename().native().starts_with(to_hex(content)))
      return read_spooled<LinkPart>(file);
  }
  return std::nullopt;
}

std::vector<fs::path> Spool::files() const {
  std::vector<fs::path> found;
  for (const fs::path& directory : directories_) {
    for (const system::DirectoryEntry& entry : system::entries_of(directory)) {
      if (!entry.is_directory && (entry.name.ends_with(record_suffix) || entry.name.ends_with(object_suffix)))
        found.push_back(directory / entry.name);
    }
  }
  std::ranges::sort(found);
  return found;
}

std::vector<fs::path> Spool::copy_into(storage::Store& store, const std::vector<fs::path>& files) {
  std::vector<fs::path> added;
  std::vector<Record> records;
  for (const fs::path& file : files) {
    if (file.extension() == record_suffix) {
      auto record = read_spooled<Record>(file);
      if (!record) continue;
      records.push_back(std::move(*record));
    } else {
      const auto content = digest_from_hex(file.stem().stem().native());
      const auto part = read_spooled<LinkPart>(file);
      if (!content || !part) continue;
      const Measurement& m = part->record.measurement;
      store.add_object(*content, m.checkout + "/" + m.build + "/" + m.output, *part);
    }
    added.push_back(file);
  }
  if (!records.empty()) store.add(records);
  return added;
}

void Spool::remove(const std::vector<fs::path>& files) const {
  std::error_code ignored;
  for (const fs::path& file : files) fs::remove(file, ignored);
  for (const fs::path& directory : directories_) fs::remove(directory, ignored);  // only if it is empty
}

}  // namespace regblame::daemon
