// What the first release stored gives the answers that it gave then.

#include <sqlite3.h>
#include <unistd.h>

#include "tests/support/sandbox.hpp"

namespace regblame::test {
namespace {

/// Members may have been added since; none may be gone or have another value.
void expect_within(const json& then, const json& now, const std::string& where) {
  if (then.is_object() && now.is_object()) {
    for (const auto& [key, value] : then.items()) expect_within(value, now.value(key, json("gone")), where + "/" + key);
  } else if (then.is_array() && now.is_array() && then.size() == now.size()) {
    for (std::size_t at = 0; at < then.size(); ++at) expect_within(then[at], now[at], where + "/" + std::to_string(at));
  } else {
    EXPECT_EQ(now, then) << where;
  }
}

class VersionOne : public Sandbox {
 protected:
  VersionOne() {
    environment_["FIXTURES"] = fixtures_;
    ok("git pull -q \"$FIXTURES/repository.bundle\" main && mkdir .git/regblame");
  }

  void use_database() { ok("install -m 644 \"$FIXTURES/history.db\" .git/regblame"); }

  void expect_same_answers() {
    for (const std::string& line : core::split(system::read_file(fixtures_ / "questions"), "\n")) {
      const std::string name = line.substr(0, line.find(' '));
      const json then = json::parse(system::read_file(fixtures_ / "answers" / (name + ".json")));
      expect_within(then, json::parse(sh("regblame" + line.substr(name.size()) + " --json").out), name);
    }
  }

  /// Only this user's commands, on this machine, are run. Nothing but those texts is changed in each recipe.
  void make_recipes_our_own() {
    sqlite3* database = nullptr;
    sqlite3_open((project_ / ".git/regblame/history.db").c_str(), &database);
    const auto adopt = [](sqlite3_context* context, int, sqlite3_value** body) {
      const auto* const bytes = static_cast<const char*>(sqlite3_value_blob(body[0]));
      json recipe = json::from_cbor(bytes, bytes + sqlite3_value_bytes(body[0]));
      recipe[0] = ::geteuid();
      recipe[1] = system::machine_name();
      recipe[2][2] = system::real_path(REGBLAME_NVCC).parent_path().parent_path();
      recipe[3][0][1] = REGBLAME_NVCC;
      const std::vector<std::uint8_t> adopted = json::to_cbor(recipe);
      sqlite3_result_blob64(context, adopted.data(), adopted.size(), SQLITE_TRANSIENT);  // NOLINT(performance-*)
    };
    sqlite3_create_function(database, "adopt", 1, SQLITE_UTF8, nullptr, adopt, nullptr, nullptr);
    EXPECT_EQ(sqlite3_exec(database, "UPDATE recipes SET body = adopt(body)", nullptr, nullptr, nullptr), SQLITE_OK);
    sqlite3_close(database);
  }

  const fs::path fixtures_ = fs::path(REGBLAME_SOURCE_DIR) / "tests/fixtures/version-1/project";
};

TEST_F(VersionOne, ADatabaseWithItsListings) {
  use_database();
  environment_["REGBLAME_BUILD"] = ".";
  expect_same_answers();
}

TEST_F(VersionOne, AnExport) {
  EXPECT_EQ(ask("import \"$FIXTURES/export.jsonl\"")["measurements"], 4);
  expect_same_answers();
}

TEST_F(VersionOne, PushedHistoryWhichCanBePushedOnUnchanged) {
  ok("git clone -q --mirror \"$FIXTURES/repository.bundle\" ../remote && git init -q --bare ../second");
  EXPECT_EQ(ask("pull ../remote")["measurements"], 4);
  expect_same_answers();
  EXPECT_EQ(ask("push ../remote")["measurements"], 0);
  ok("regblame push ../second && regblame daemon stop && rm -r .git/regblame && regblame pull ../second");
  expect_same_answers();
}

TEST_F(VersionOne, ARecordSpooledBesideTheDatabase) {
  ok("mkdir .git/regblame/history.db.spool && cp \"$FIXTURES\"/*.record .git/regblame/history.db.spool");
  EXPECT_THAT(each(ask("show --build spooled")["kernels"], "name"), ElementsAre("dropped"));
  EXPECT_FALSE(exists(".git/regblame/history.db.spool"));
}

TEST_F(VersionOne, ARecordSpooledBesideThatReleasesSocket) {
  const std::string database = project_ / ".git/regblame/history.db";
  const std::string name = std::to_string(std::hash<std::string>{}(database + '\0' + "0.1.0")) + ".spool";
  ok("cd $XDG_RUNTIME_DIR && mkdir -m 700 regblame-$(id -u) && cd regblame-* && mkdir " + name +
     " && cp \"$FIXTURES\"/*.record " + name);
  EXPECT_THAT(each(ask("show --build spooled")["kernels"], "name"), ElementsAre("dropped"));
}

TEST_F(VersionOne, RelocatableObjectsAreKnownAtTheirLink) {
  if (!core::contains(ok("nvcc --version"), "release 13.")) GTEST_SKIP() << "the objects need CUDA 13 to link";
  use_database();
  const std::string link = R"(nvcc -arch=sm_80 -dlink "$FIXTURES"/outer.o "$FIXTURES"/inner.o -o linked.o)";
  ok("REGBLAME_BUILD=linked regblame-launch " + link);
  const json outer = ask("show HEAD --kernel outer")["kernels"].at(0);
  EXPECT_EQ(outer["source"], "outer.cu");
  EXPECT_EQ(outer["stage"], "final");
  EXPECT_EQ(outer["registers"], figures_in_report(ok(link + " --resource-usage 2>&1")).begin()->second[0]);
}

TEST_F(VersionOne, ARecipeIsReplayed) {
  use_database();
  make_recipes_our_own();
  ok("regblame backfill HEAD~3 --build . && git show HEAD~3:a.cu > ../old.cu");
  EXPECT_EQ(registers("blur", "HEAD~3 --build ."), bare_registers("../old.cu"));
}

}  // namespace
}  // namespace regblame::test
