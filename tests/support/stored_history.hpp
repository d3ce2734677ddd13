#pragma once
// A checkout of the small repository that an earlier release measured, beside what that release stored and answered.

#include <sqlite3.h>
#include <unistd.h>

#include "tests/support/sandbox.hpp"

namespace regblame::test {

/// Members may have been added since; none may be gone or have another value.
inline void expect_within(const json& then, const json& now, const std::string& where) {
  if (then.is_object() && now.is_object()) {
    for (const auto& [key, value] : then.items()) expect_within(value, now.value(key, json("gone")), where + "/" + key);
  } else if (then.is_array() && now.is_array() && then.size() == now.size()) {
    for (std::size_t at = 0; at < then.size(); ++at) expect_within(then[at], now[at], where + "/" + std::to_string(at));
  } else {
    EXPECT_EQ(now, then) << where;
  }
}

class StoredHistory : public Sandbox {
 protected:
  /// `directory` is under tests/fixtures. Scripts find it in $FIXTURES.
  explicit StoredHistory(const std::string& directory)
      : fixtures_(fs::path(REGBLAME_SOURCE_DIR) / "tests/fixtures" / directory) {
    environment_["FIXTURES"] = fixtures_;
    ok("git pull -q \"$FIXTURES/repository.bundle\" main && mkdir .git/regblame");
  }

  /// The arguments of each line of the file "questions", by the name of its answer.
  std::map<std::string, std::string> questions() {
    std::map<std::string, std::string> arguments;
    for (const std::string& line : split(system::read_file(fixtures_ / "questions"), "\n")) {
      const std::size_t space = line.find(' ');
      arguments[line.substr(0, space)] = line.substr(space + 1);
    }
    return arguments;
  }

  void use_database() { ok("install -m 644 \"$FIXTURES/history.db\" .git/regblame"); }

  /// Only this user's commands, on this machine, are run. Nothing but those texts is changed in each recipe.
  void make_recipes_our_own() {
    const auto adopt = [](sqlite3_context* context, int, sqlite3_value** body) {
      const auto* const bytes = static_cast<const char*>(sqlite3_value_blob(body[0]));
      json stored = json::from_cbor(bytes, bytes + sqlite3_value_bytes(body[0]));
      // Since 0.2 the names of the fields are stored beside the value.
      json& recipe = stored.is_object() ? stored["value"] : stored;
      recipe[0] = ::geteuid();
      recipe[1] = system::machine_name();
      recipe[2][2] = system::real_path(REGBLAME_NVCC).parent_path().parent_path();
      recipe[3][0][1] = REGBLAME_NVCC;
      const std::vector<std::uint8_t> adopted = json::to_cbor(stored);
      sqlite3_result_blob64(context, adopted.data(), adopted.size(), SQLITE_TRANSIENT);  // NOLINT(performance-*)
    };
    const Database database = open_database();
    sqlite3_create_function(database.get(), "adopt", 1, SQLITE_UTF8, nullptr, adopt, nullptr, nullptr);
    execute(database, "UPDATE recipes SET body = adopt(body)");
  }

  using Database = std::unique_ptr<sqlite3, int (*)(sqlite3*)>;

  Database open_database() {
    sqlite3* database = nullptr;
    sqlite3_open((project_ / ".git/regblame/history.db").c_str(), &database);
    return {database, sqlite3_close};
  }

  static void execute(const Database& database, const std::string& sql) {
    EXPECT_EQ(sqlite3_exec(database.get(), sql.c_str(), nullptr, nullptr, nullptr), SQLITE_OK) << sql;
  }

  const fs::path fixtures_;
};

}  // namespace regblame::test
