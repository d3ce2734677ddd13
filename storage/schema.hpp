#pragma once
// The tables, and the steps that bring a database of any earlier release up to them.

namespace SQLite {
class Database;
}

namespace regblame::storage {

/// Throws NewerSchema, having written nothing, if the file is from a later release.
void migrate(SQLite::Database& database, bool write_ahead_log);

}  // namespace regblame::storage
