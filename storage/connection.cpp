#include "storage/connection.hpp"

#include <endian.h>
#include <sqlite3.h>

#include <array>
#include <cstring>
#include <thread>

#include "storage/schema.hpp"

namespace regblame::storage {

Connection::Connection(const std::string& path, bool write_ahead_log, Patience patience)
    : patience_(std::move(patience)),
      database_(path, SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE | SQLite::OPEN_NOMUTEX) {
  const auto wait = [](void* self, int times) {
    constexpr int most_waits = 1500;
    const Patience& may_wait = static_cast<Connection*>(self)->patience_;
    if (times >= most_waits || (may_wait && !may_wait())) return 0;
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
    return 1;
  };
  ::sqlite3_busy_handler(database_.getHandle(), wait, this);
  migrate(database_, write_ahead_log);
}

void Rows::bind(const Digest& value) {
  const std::array<std::uint64_t, 2> words{htobe64(value.high), htobe64(value.low)};
  statement_->bind(++bound_, static_cast<const void*>(words.data()), sizeof words);
}

Digest Rows::digest() {
  const SQLite::Column column = statement_->getColumn(column_++);
  std::array<std::uint64_t, 2> words{};
  if (column.getBytes() == sizeof words) std::memcpy(words.data(), column.getBlob(), sizeof words);
  return {be64toh(words[0]), be64toh(words[1])};
}

std::optional<Digest> Rows::digest_or_null() {
  const bool is_null = statement_->getColumn(column_).isNull();
  const Digest value = digest();
  return is_null ? std::nullopt : std::optional(value);
}

MetricValue Rows::metric() {
  const SQLite::Column column = statement_->getColumn(column_++);
  return column.isNull() ? std::nullopt : MetricValue(column.getInt64());
}

bool means_damage(const std::exception& error) {
  const auto* const failure = dynamic_cast<const SQLite::Exception*>(&error);
  return failure != nullptr && (failure->getErrorCode() == SQLITE_CORRUPT || failure->getErrorCode() == SQLITE_NOTADB);
}

bool means_busy(const std::exception& error) {
  const auto* const failure = dynamic_cast<const SQLite::Exception*>(&error);
  return failure != nullptr && failure->getErrorCode() == SQLITE_BUSY;
}

}  // namespace regblame::storage
