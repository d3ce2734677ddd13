#include "storage/store.hpp"

#include <algorithm>

#include "protocol/codec.hpp"
#include "storage/connection.hpp"

namespace regblame::storage {

namespace {

std::optional<std::int64_t> first_integer(Rows rows) {
  return rows.next() ? std::optional(rows.integer()) : std::nullopt;
}

Stage stage_from(bool before_link) {
  return before_link ? Stage::before_link : Stage::final;
}

Digest digest_of_set(const Kernels& kernels) {
  std::string bytes;
  for (const Kernel& kernel : kernels) {
    bytes +=
        TextList({kernel.symbol, kernel.arch, join(kernel.notes, "\n"), std::string(name_of(kernel.stage))}).packed();
    for (const Metric id : version_1_metrics) {
      const MetricValue& value = kernel[id];
      bytes += value ? std::to_string(*value) + "," : ",";
    }
    for (const Metric id : stored_metrics()) {
      const MetricValue& value = kernel[id];
      if (value && !is_of_version_1(id)) bytes += spec_of(id).name + "=" + std::to_string(*value) + ",";
    }
  }
  return digest_of(bytes);
}

std::string metric_columns() {
  std::string columns;
  for (const Metric id : stored_metrics()) columns += ", \"" + spec_of(id).name + "\"";
  return columns;
}

std::string insert_kernel_statement() {
  std::string values = "?, ?, ?, ?, ?, ?";
  for (std::size_t count = stored_metrics().size(); count > 0; --count) values += ", ?";
  return "INSERT INTO kernels (kernel_set, position, symbol, arch, notes, before_link" + metric_columns() +
         ") VALUES (" + values + ")";
}

std::string select_kernels_statement() {
  return "SELECT symbol, arch, notes, before_link" + metric_columns() +
         " FROM kernels WHERE kernel_set = ? ORDER BY position";
}

/// As the second migration writes them: each followed by a blank, so that one with no name is there too.
std::string architectures_of(const Kernels& kernels) {
  std::set<std::string> names;
  for (const Kernel& kernel : kernels) names.insert(kernel.arch + " ");
  return join({names.begin(), names.end()}, ",");
}

}  // namespace

Store::Store(const std::string& path, bool write_ahead_log, Patience patience)
    : connection_(std::make_unique<Connection>(path, write_ahead_log, std::move(patience))),
      insert_kernel_(insert_kernel_statement()),
      select_kernels_(select_kernels_statement()) {}

Store::~Store() = default;

std::int64_t Store::intern(const TextList& list) {
  if (const auto id = first_integer(connection_->query("SELECT id FROM lists WHERE digest = ?", list.digest())))
    return *id;
  return connection_->execute("INSERT INTO lists (digest, items) VALUES (?, ?)", list.digest(), Bytes{list.packed()});
}

std::int64_t Store::intern(const Recipe& recipe) {
  const std::string body = protocol::encode(recipe);
  if (const auto id = first_integer(connection_->query("SELECT id FROM recipes WHERE digest = ?", digest_of(body)))) {
    connection_->execute("UPDATE recipes SET body = ?1 WHERE id = ?2 AND body <> ?1", Bytes{body}, *id);
    return *id;
  }
  return connection_->execute("INSERT INTO recipes (digest, body) VALUES (?, ?)", digest_of(body), Bytes{body});
}

std::int64_t Store::intern(const Kernels& kernels) {
  const Digest digest = digest_of_set(kernels);
  if (const auto id = first_integer(connection_->query("SELECT id FROM kernel_sets WHERE digest = ?", digest)))
    return *id;
  const std::int64_t set = connection_->execute("INSERT INTO kernel_sets (digest) VALUES (?)", digest);
  std::int64_t position = 0;
  for (const Kernel& kernel : kernels) {
    const Digest key = digest_of(kernel.symbol);
    auto symbol = first_integer(connection_->query("SELECT id FROM symbols WHERE digest = ?", key));
    if (!symbol)
      symbol = connection_->execute("INSERT INTO symbols (digest, symbol) VALUES (?, ?)", key, kernel.symbol);
    Rows insert = connection_->query(insert_kernel_.c_str(), set, position++, symbol, kernel.arch,
                                     join(kernel.notes, "\n"), kernel.stage == Stage::before_link);
    for (const Metric id : stored_metrics()) insert.bind(kernel[id]);
    insert.next();
  }
  return set;
}

bool Store::add_one(const Record& record) {
  const Measurement& m = record.measurement;
  const Digest identity = identity_of(m, record.kernels);
  const std::string& checkout = m.checkout.empty() && record.recipe ? record.recipe->directories.root : m.checkout;
  const bool is_known =
      first_integer(connection_->query("SELECT 1 FROM measurements WHERE identity = ?", identity)).has_value();
  if (is_known) {
    const auto known_at = first_integer(
        connection_->query("SELECT time FROM measurements WHERE identity = ? AND checkout = ?", identity, checkout));
    if (m.imported || known_at > m.time) return false;
  }
  const std::int64_t kernel_set = intern(record.kernels);
  connection_->execute("INSERT OR IGNORE INTO source_symbols SELECT symbol, ? FROM kernels WHERE kernel_set = ?",
                       m.source, kernel_set);
  connection_->execute(
      "INSERT OR REPLACE INTO measurements VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, "
      "?, ?, ?, ?, ?, ?, max(?, coalesce((SELECT max(milliseconds) FROM measurements WHERE identity = ?1), 0)), ?, ?)",
      identity, m.time, m.build, m.source, m.output, intern(m.flags), intern(m.link_flags), m.toolchain,
      intern(m.inputs), m.content, intern(m.generated), m.build_files, m.head, static_cast<std::int64_t>(m.origin),
      m.stage == Stage::before_link, m.imported, m.commit_only, m.problem, kernel_set,
      record.recipe ? intern(*record.recipe) : 0, m.build_config, m.build_code, checkout,
      static_cast<std::int64_t>(m.made), architectures_of(record.kernels),
      m.build_scripts.items().empty() ? 0 : intern(m.build_scripts), m.milliseconds, m.code, m.in_scratch);
  return !is_known;
}

std::size_t Store::add(const std::vector<Record>& records) {
  auto transaction = connection_->write();
  std::size_t added = 0;
  for (const Record& record : records) added += add_one(record) ? 1U : 0U;
  transaction.commit();
  return added;
}

std::size_t Store::add(const std::vector<BuildEntry>& build_entries) {
  auto transaction = connection_->write();
  std::size_t changed = 0;
  for (const BuildEntry& row : build_entries) {
    connection_->execute(
        "INSERT INTO listings VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET time = excluded.time, live = "
        "excluded.live, flags = excluded.flags "
        "WHERE excluded.time > time AND (excluded.live <> live OR (excluded.flags <> flags AND excluded.flags <> "
        "zeroblob(16)))",
        row.build, row.build_files, row.source, row.output, row.time, row.live, row.flags, row.checkout);
    changed += static_cast<std::size_t>(connection_->database().getChanges());
  }
  if (changed > 0) connection_->execute("UPDATE epochs SET listings = listings + 1");
  transaction.commit();
  return changed;
}

std::size_t Store::annotate(const Strings& annotations) {
  auto transaction = connection_->write();
  std::size_t added = 0;
  for (const std::string& line : annotations) {
    connection_->execute("DELETE FROM annotations WHERE digest = ? AND line <> ?", digest_of(line), line);
    connection_->execute("INSERT OR IGNORE INTO annotations VALUES (NULL, ?, ?)", digest_of(line), line);
    added += static_cast<std::size_t>(connection_->database().getChanges());
  }
  transaction.commit();
  return added;
}

Strings Store::annotations_after(std::int64_t& last) {
  Strings lines;
  for (Rows rows = connection_->query("SELECT id, digest, line FROM annotations WHERE id > ? ORDER BY id", last);
       rows.next();) {
    last = rows.integer();
    const Digest digest = rows.digest();
    std::string line = rows.text();
    if (digest_of(line) == digest) {
      lines.push_back(std::move(line));
    } else {
      damaged_annotations_.insert(last);
    }
  }
  return lines;
}

void Store::remove_damaged_rows() {
  auto transaction = connection_->write();
  for (const std::int64_t id : damaged_annotations_) connection_->execute("DELETE FROM annotations WHERE id = ?", id);
  transaction.commit();
  damaged_annotations_.clear();
}

const TextList& Store::list(std::int64_t id) {
  if (const auto known = lists_.find(id); known != lists_.end()) return known->second;
  Rows rows = connection_->query("SELECT items FROM lists WHERE id = ?", id);
  return lists_.emplace(id, TextList::unpack(rows.next() ? rows.text() : "")).first->second;
}

const std::string& Store::symbol(std::int64_t id) {
  if (const auto known = symbols_.find(id); known != symbols_.end()) return known->second;
  Rows rows = connection_->query("SELECT symbol FROM symbols WHERE id = ?", id);
  return symbols_.emplace(id, rows.next() ? rows.text() : "").first->second;
}

const TextList& Store::architectures(const std::string& column) {
  const auto [entry, is_new] = architectures_.try_emplace(column);
  if (!is_new) return entry->second;
  Strings names;
  for (const std::string& name : split(column, ",")) names.emplace_back(trim(name));
  std::ranges::sort(names);
  return entry->second = TextList(std::move(names));
}

Measurement Store::measurement_in(Rows& rows) {
  Measurement m;
  m.identity = rows.digest();
  m.time = rows.integer();
  m.build = rows.text();
  m.source = rows.text();
  m.output = rows.text();
  m.flags = list(rows.integer());
  m.link_flags = list(rows.integer());
  m.toolchain = rows.text();
  m.inputs = list(rows.integer());
  m.content = rows.digest();
  m.generated = list(rows.integer());
  m.build_files = rows.digest();
  m.head = rows.text();
  m.origin = static_cast<Origin>(rows.integer());
  m.stage = stage_from(rows.flag());
  m.imported = rows.flag();
  m.commit_only = rows.flag();
  m.problem = rows.text();
  m.kernel_set = rows.integer();
  m.recipe = rows.integer();
  m.build_config = rows.digest_or_null();
  m.build_code = rows.digest();
  m.checkout = rows.text();
  m.made = static_cast<Made>(rows.integer());
  m.architectures = architectures(rows.text());
  m.build_scripts = list(rows.integer());
  m.milliseconds = rows.integer();
  m.code = rows.digest_or_null();
  m.in_scratch = rows.flag();
  return m;
}

News Store::news(Position& position) {
  const auto transaction = connection_->read();
  Position now = position;
  if (Rows epochs = connection_->query("SELECT removals, listings FROM epochs"); epochs.next()) {
    now.removals = epochs.integer();
    now.build_entries = epochs.integer();
  }
  News news;
  news.from_start = now.removals != position.removals;
  if (news.from_start) now.measurement = 0;
  for (Rows rows = connection_->query("SELECT * FROM measurements WHERE id > ? ORDER BY id", now.measurement);
       rows.next();) {
    now.measurement = rows.integer();
    news.measurements.push_back(std::make_shared<const Measurement>(measurement_in(rows)));
  }
  if (now.build_entries != position.build_entries) {
    std::vector<BuildEntry>& build_entries = news.build_entries.emplace();
    for (Rows rows =
             connection_->query("SELECT time, build, build_files, source, output, live, flags, checkout FROM listings");
         rows.next();) {
      build_entries.push_back({.time = rows.integer(),
                               .build = rows.text(),
                               .build_files = rows.digest(),
                               .source = rows.text(),
                               .output = rows.text(),
                               .live = rows.flag(),
                               .flags = rows.digest(),
                               .checkout = rows.text()});
    }
  }
  news.annotations = annotations_after(now.annotation);
  position = now;
  return news;
}

Kernels Store::kernels(std::int64_t kernel_set) {
  Kernels kernels;
  const std::vector<Metric> columns = stored_metrics();
  for (Rows rows = connection_->query(select_kernels_.c_str(), kernel_set); rows.next();) {
    Kernel& kernel = kernels.emplace_back();
    kernel.symbol = symbol(rows.integer());
    kernel.arch = rows.text();
    kernel.notes = split(rows.text(), "\n");
    kernel.stage = stage_from(rows.flag());
    for (const Metric id : columns) kernel[id] = rows.metric();
  }
  return kernels;
}

Kernels Store::last_kernels(const Measurement& unit) {
  const auto set = first_integer(
      connection_->query("SELECT kernel_set FROM measurements WHERE source = ? AND output = ? AND checkout = ? AND "
                         "build = ? AND before_link = ? AND origin <> ? ORDER BY time DESC LIMIT 1",
                         unit.source, unit.output, unit.checkout, unit.build, unit.stage == Stage::before_link,
                         static_cast<std::int64_t>(Origin::replayed)));
  return set ? kernels(*set) : Kernels{};
}

std::optional<Measurement> Store::measurement(const Digest& identity) {
  Rows rows = connection_->query("SELECT * FROM measurements WHERE identity = ?", identity);
  if (!rows.next()) return std::nullopt;
  rows.integer();
  return measurement_in(rows);
}

std::optional<Recipe> Store::recipe(std::int64_t id) {
  Rows rows = connection_->query("SELECT body FROM recipes WHERE id = ?", id);
  if (!rows.next()) return std::nullopt;
  try {
    return protocol::decode<Recipe>(rows.text());
  } catch (const std::exception&) {
    return std::nullopt;  // the next compile with that command writes it anew
  }
}

std::set<std::string> Store::sources_with(const std::function<bool(const std::string&)>& wanted) {
  std::set<std::string> sources;
  for (Rows rows = connection_->query(
           "SELECT source, symbols.symbol FROM source_symbols JOIN symbols ON id = source_symbols.symbol");
       rows.next();) {
    std::string source = rows.text();
    if (!sources.contains(source) && wanted(rows.text())) sources.insert(std::move(source));
  }
  return sources;
}

void Store::add_object(const Digest& content, const std::string& path, const LinkPart& part) {
  auto transaction = connection_->write();
  connection_->execute("INSERT OR REPLACE INTO objects VALUES (NULL, ?, ?, ?)", content, path,
                       Bytes{protocol::encode(part)});
  // A few older ones stay, for archives that were not made again.
  connection_->execute(
      "DELETE FROM objects WHERE id IN (SELECT id FROM objects WHERE path = ? ORDER BY id DESC LIMIT -1 OFFSET 3)",
      path);
  transaction.commit();
}

std::optional<LinkPart> Store::object(const Digest& content) {
  Rows rows = connection_->query("SELECT body FROM objects WHERE digest = ?", content);
  return rows.next() ? std::optional(protocol::decode<LinkPart>(rows.text())) : std::nullopt;
}

void Store::count_skip(const std::string& reason, const Strings& sources) {
  auto transaction = connection_->write();
  connection_->execute("INSERT INTO skips VALUES (?, 1) ON CONFLICT DO UPDATE SET count = count + 1", reason);
  for (const std::string& source : sources)
    connection_->execute("INSERT OR IGNORE INTO skipped_sources VALUES (?, ?)", reason, source);
  transaction.commit();
}

std::map<std::string, Skips> Store::skips() {
  std::map<std::string, Skips> found;
  for (Rows rows = connection_->query("SELECT reason, count FROM skips"); rows.next();) {
    Skips& skips = found[rows.text()];
    skips.count = rows.integer();
  }
  for (Rows rows = connection_->query("SELECT reason, source FROM skipped_sources"); rows.next();) {
    Skips& skips = found[rows.text()];
    skips.sources.push_back(rows.text());
  }
  return found;
}

void Store::remove(const std::vector<const Measurement*>& measurements) {
  auto transaction = connection_->write();
  for (const Measurement* m : measurements)
    connection_->execute("DELETE FROM measurements WHERE identity = ? AND checkout = ? AND time = ?", m->identity,
                         m->checkout, m->time);
  connection_->database().exec(R"sql(
    DELETE FROM kernel_sets WHERE id NOT IN (SELECT kernel_set FROM measurements);
    DELETE FROM kernels WHERE kernel_set NOT IN (SELECT id FROM kernel_sets);
    DELETE FROM symbols WHERE id NOT IN (SELECT symbol FROM kernels);
    DELETE FROM source_symbols WHERE symbol NOT IN (SELECT id FROM symbols);
    DELETE FROM recipes WHERE id NOT IN (SELECT recipe FROM measurements);
    DELETE FROM lists WHERE id NOT IN (SELECT flags FROM measurements UNION SELECT link_flags FROM measurements
                                       UNION SELECT inputs FROM measurements UNION SELECT generated FROM measurements
                                       UNION SELECT build_scripts FROM measurements);
    DELETE FROM listings WHERE build NOT IN (SELECT build FROM measurements);
    UPDATE epochs SET removals = removals + 1, listings = listings + 1;
  )sql");
  transaction.commit();
  connection_->database().exec("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)");
}

}  // namespace regblame::storage
