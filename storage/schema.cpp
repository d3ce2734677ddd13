#include "storage/schema.hpp"

#include <SQLiteCpp/SQLiteCpp.h>
#include <fmt/core.h>

#include <set>
#include "protocol/codec.hpp"
#include "storage/store.hpp"

namespace regblame::storage {
namespace {

// Step N takes version N to N + 1. A released step never changes.
constexpr const char* migrations[] = {R"sql(
  -- Lists of flags and paths; each item ends with a null byte.
  CREATE TABLE lists (id INTEGER PRIMARY KEY AUTOINCREMENT, digest BLOB NOT NULL UNIQUE, items BLOB NOT NULL);
  CREATE TABLE recipes (id INTEGER PRIMARY KEY AUTOINCREMENT, digest BLOB NOT NULL UNIQUE, body BLOB NOT NULL);
  CREATE TABLE symbols (id INTEGER PRIMARY KEY AUTOINCREMENT, digest BLOB NOT NULL UNIQUE, symbol TEXT NOT NULL);
  CREATE TABLE kernel_sets (id INTEGER PRIMARY KEY AUTOINCREMENT, digest BLOB NOT NULL UNIQUE);
  CREATE TABLE kernels (
    kernel_set INTEGER NOT NULL, position INTEGER NOT NULL, symbol INTEGER NOT NULL, arch TEXT NOT NULL,
    registers INTEGER, stack_bytes INTEGER, spill_store_bytes INTEGER, spill_load_bytes INTEGER, shared_bytes INTEGER,
    constant_bytes INTEGER, local_bytes INTEGER, barriers INTEGER, frame_bytes INTEGER, callee_spill_bytes INTEGER,
    launch_bound INTEGER, notes TEXT NOT NULL, before_link INTEGER NOT NULL,
    PRIMARY KEY (kernel_set, position)) WITHOUT ROWID;
  -- Which sources ever held a symbol, so that one kernel's history is found without reading all.
  CREATE TABLE source_symbols (symbol INTEGER NOT NULL, source TEXT NOT NULL, PRIMARY KEY (symbol, source)) WITHOUT ROWID;
  CREATE TABLE measurements (
    id INTEGER PRIMARY KEY AUTOINCREMENT, identity BLOB NOT NULL UNIQUE, time INTEGER NOT NULL, build TEXT NOT NULL,
    source TEXT NOT NULL, output TEXT NOT NULL, flags INTEGER NOT NULL, link_flags INTEGER NOT NULL,
    toolchain TEXT NOT NULL, inputs INTEGER NOT NULL, content BLOB NOT NULL, generated INTEGER NOT NULL,
    build_files BLOB NOT NULL, head TEXT NOT NULL, origin INTEGER NOT NULL, before_link INTEGER NOT NULL,
    imported INTEGER NOT NULL, pinned INTEGER NOT NULL, problem TEXT NOT NULL, kernel_set INTEGER NOT NULL,
    recipe INTEGER NOT NULL);
  CREATE TABLE listings (
    build TEXT NOT NULL, build_files BLOB NOT NULL, source TEXT NOT NULL, output TEXT NOT NULL, time INTEGER NOT NULL,
    live INTEGER NOT NULL, flags BLOB NOT NULL, PRIMARY KEY (build, build_files, source, output)) WITHOUT ROWID;
  -- Relocatable objects by their content, until their device link.
  CREATE TABLE objects (id INTEGER PRIMARY KEY, digest BLOB NOT NULL UNIQUE, path TEXT NOT NULL, body BLOB NOT NULL);
  CREATE INDEX objects_by_path ON objects (path);
  CREATE TABLE skips (reason TEXT PRIMARY KEY, count INTEGER NOT NULL);
  -- Grows when measurements are dropped or listings change, which a reader's copy cannot see from ids alone.
  CREATE TABLE epochs (removals INTEGER NOT NULL, listings INTEGER NOT NULL);
  INSERT INTO epochs VALUES (0, 0);
)sql",
                                      R"sql(
  -- Two checkouts that make the same measurement each keep their own, so the identity is no longer unique.
  ALTER TABLE measurements RENAME TO old_measurements;
  CREATE TABLE measurements (
    id INTEGER PRIMARY KEY AUTOINCREMENT, identity BLOB NOT NULL, time INTEGER NOT NULL, build TEXT NOT NULL,
    source TEXT NOT NULL, output TEXT NOT NULL, flags INTEGER NOT NULL, link_flags INTEGER NOT NULL,
    toolchain TEXT NOT NULL, inputs INTEGER NOT NULL, content BLOB NOT NULL, generated INTEGER NOT NULL,
    build_files BLOB NOT NULL, head TEXT NOT NULL, origin INTEGER NOT NULL, before_link INTEGER NOT NULL,
    imported INTEGER NOT NULL, pinned INTEGER NOT NULL, problem TEXT NOT NULL, kernel_set INTEGER NOT NULL,
    recipe INTEGER NOT NULL, setup BLOB, build_code BLOB NOT NULL, checkout TEXT NOT NULL, made INTEGER NOT NULL,
    architectures TEXT NOT NULL, build_scripts INTEGER NOT NULL, UNIQUE (identity, checkout));
  INSERT INTO measurements
    SELECT m.*, NULL, zeroblob(16), coalesce((SELECT root FROM recipe_roots WHERE id = m.recipe), ''), 0,
           coalesce((SELECT group_concat(DISTINCT arch || ' ') FROM kernels WHERE kernel_set = m.kernel_set), ''), 0
    FROM old_measurements AS m;
  DROP TABLE old_measurements;

  ALTER TABLE listings RENAME TO old_listings;
  CREATE TABLE listings (
    build TEXT NOT NULL, build_files BLOB NOT NULL, source TEXT NOT NULL, output TEXT NOT NULL, time INTEGER NOT NULL,
    live INTEGER NOT NULL, flags BLOB NOT NULL, checkout TEXT NOT NULL,
    PRIMARY KEY (build, build_files, source, output, checkout)) WITHOUT ROWID;
  INSERT INTO listings SELECT *, '' FROM old_listings;
  DROP TABLE old_listings;

  CREATE TABLE skipped_sources (reason TEXT NOT NULL, source TEXT NOT NULL, PRIMARY KEY (reason, source)) WITHOUT ROWID;
)sql",
                                      R"sql(
-- Lines of an export; see analysis/exchange/annotations.hpp.
CREATE TABLE annotations (id INTEGER PRIMARY KEY AUTOINCREMENT, digest BLOB NOT NULL UNIQUE, line TEXT NOT NULL);
ALTER TABLE measurements ADD COLUMN milliseconds INTEGER NOT NULL DEFAULT 0;
)sql",
                                      R"sql(
ALTER TABLE measurements ADD COLUMN code BLOB;
ALTER TABLE measurements ADD COLUMN in_scratch INTEGER NOT NULL DEFAULT 0;
)sql"};

constexpr int current_version = static_cast<int>(std::size(migrations));

int checked_version(SQLite::Database& database) {
  const int version = database.execAndGet("PRAGMA user_version").getInt();
  if (version > current_version) {
    throw NewerSchema(fmt::format("{} was written by a newer regblame (schema {}; this one reads {}); upgrade regblame",
                                  database.getFilename(), version, current_version));
  }
  return version;
}

/// Version 1 knew a measurement's checkout only through its recipe.
void list_recipe_roots(SQLite::Database& database) {
  database.exec("CREATE TEMP TABLE recipe_roots (id INTEGER PRIMARY KEY, root TEXT NOT NULL)");
  SQLite::Statement recipes(database, "SELECT id, body FROM recipes");
  SQLite::Statement insert(database, "INSERT INTO recipe_roots VALUES (?, ?)");
  while (recipes.executeStep()) {
    insert.bind(1, recipes.getColumn(0).getInt64());
    insert.bind(2, protocol::decode<Recipe>(recipes.getColumn(1).getString()).directories.root);
    insert.exec();
    insert.reset();
  }
}

/// Each metric has a column of its name, so a new one needs no step of its own.
Strings missing_metric_columns(SQLite::Database& database) {
  std::set<std::string> present;
  SQLite::Statement columns(database, "SELECT name FROM pragma_table_info('kernels')");
  while (columns.executeStep()) present.insert(columns.getColumn(0).getString());
  Strings missing;
  for (const Metric id : stored_metrics()) {
    if (!present.contains(spec_of(id).name)) missing.push_back(spec_of(id).name);
  }
  return missing;
}

}  // namespace

void migrate(SQLite::Database& database, bool write_ahead_log) {
  const int version = checked_version(database);
  // Fails at once while another process is switching it too; the mode that it has then is as good.
  database.tryExec(write_ahead_log ? "PRAGMA journal_mode = WAL" : "PRAGMA journal_mode = DELETE");
  database.exec("PRAGMA synchronous = NORMAL");
  if (version == current_version && missing_metric_columns(database).empty()) return;
  SQLite::Transaction transaction(database, SQLite::TransactionBehavior::IMMEDIATE);
  for (int step = std::max(checked_version(database), 0); step < current_version; ++step) {
    if (step == 1) list_recipe_roots(database);
    database.exec(migrations[step]);
  }
  for (const std::string& name : missing_metric_columns(database))
    database.exec(fmt::format("ALTER TABLE kernels ADD COLUMN \"{}\" INTEGER", name));
  database.exec(fmt::format("PRAGMA user_version = {}", current_version));
  transaction.commit();
}

}  // namespace regblame::storage
