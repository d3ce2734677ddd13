#pragma once
// The open database with its prepared statements. Values reach SQL only as bound parameters.

#include <SQLiteCpp/SQLiteCpp.h>

#include <unordered_map>
#include <utility>

#include "storage/store.hpp"

namespace regblame::storage {

struct Bytes {
  std::string_view data;
};

/// One use of a prepared statement.
class Rows {
 public:
  explicit Rows(SQLite::Statement& statement) : statement_(&statement) {}
  Rows(Rows&& other) noexcept : statement_(std::exchange(other.statement_, nullptr)), bound_(other.bound_) {}
  Rows(const Rows&) = delete;
  Rows& operator=(const Rows&) = delete;
  ~Rows() {
    if (statement_ != nullptr) statement_->tryReset();
  }

  void bind(std::int64_t value) { statement_->bind(++bound_, value); }
  void bind(const std::string& value) { statement_->bind(++bound_, value); }
  void bind(Bytes value) {
    statement_->bind(++bound_, value.data.empty() ? "" : value.data.data(), static_cast<int>(value.data.size()));
  }

  void bind(bool value) { bind(std::int64_t{value ? 1 : 0}); }
  void bind(const Digest& value);
  template <class Value>
  void bind(const std::optional<Value>& value) {
    if (value) {
      bind(*value);
    } else {
      statement_->bind(++bound_);
    }
  }

  bool next() {
    column_ = 0;
    return statement_->executeStep();
  }

  // Each reads the next column.
  std::int64_t integer() { return statement_->getColumn(column_++).getInt64(); }
  std::string text() { return statement_->getColumn(column_++).getString(); }
  bool flag() { return integer() != 0; }
  MetricValue metric();
  Digest digest();
  std::optional<Digest> digest_or_null();

 private:
  SQLite::Statement* statement_;
  int bound_ = 0;
  int column_ = 0;
};

class Connection {
 public:
  Connection(const std::string& path, bool write_ahead_log, Patience patience);

  /// `sql` must last as long as this object: statements are kept by its address.
  template <class... Values>
  Rows query(const char* sql, const Values&... values) {
    Rows rows(statements_.try_emplace(sql, database_, sql).first->second);
    (rows.bind(values), ...);
    return rows;
  }

  /// Returns the id of the row that it inserted, if it did.
  template <class... Values>
  std::int64_t execute(const char* sql, const Values&... values) {
    query(sql, values...).next();
    return database_.getLastInsertRowid();
  }

  SQLite::Transaction write() { return SQLite::Transaction(database_, SQLite::TransactionBehavior::IMMEDIATE); }
  SQLite::Transaction read() { return SQLite::Transaction(database_); }
  SQLite::Database& database() { return database_; }

 private:
  Patience patience_;
  SQLite::Database database_;
  std::unordered_map<const char*, SQLite::Statement> statements_;
};

}  // namespace regblame::storage
