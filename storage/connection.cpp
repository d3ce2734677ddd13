#include "storage/connection.hpp"

#include <endian.h>
#include <sqlite3.h>

#include <array>
#include <cstring>

#include "storage/schema.hpp"

namespace regblame::storage {

constexpr int busy_timeout_ms = 3000;

Connection::Connection(const std::string& path, bool write_ahead_log)
    : database_(path, SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE | SQLite::OPEN_NOMUTEX, busy_timeout_ms) {
  migrate(database_, write_ahead_log);
}

void Rows::bind(const core::Digest& value) {
  const std::array<std::uint64_t, 2> words{htobe64(value.high), htobe64(value.low)};
  statement_->bind(++bound_, static_cast<const void*>(words.data()), sizeof words);
}

core::Digest Rows::digest() {
  const SQLite::Column column = statement_->getColumn(column_++);
  std::array<std::uint64_t, 2> words{};
  if (column.getBytes() == sizeof words) std::memcpy(words.data(), column.getBlob(), sizeof words);
  return {be64toh(words[0]), be64toh(words[1])};
}

core::Figure Rows::figure() {
  const SQLite::Column column = statement_->getColumn(column_++);
  return column.isNull() ? std::nullopt : core::Figure(column.getInt64());
}

bool means_damage(const std::exception& error) {
  const auto* const failure = dynamic_cast<const SQLite::Exception*>(&error);
  return failure != nullptr && (failure->getErrorCode() == SQLITE_CORRUPT || failure->getErrorCode() == SQLITE_NOTADB);
}

}  // namespace regblame::storage
