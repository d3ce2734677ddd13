// What the first release stored gives the answers that it gave then.

#include "tests/support/stored_history.hpp"

namespace regblame::test {
namespace {

class VersionOne : public StoredHistory {
 protected:
  VersionOne() : StoredHistory("version-1/project") {}

  void expect_same_answers() {
    for (const auto& [name, arguments] : questions()) {
      const json then = json::parse(system::read_file(fixtures_ / "answers" / (name + ".json")));
      expect_within(then, json::parse(sh("regblame " + arguments + " --json").out), name);
    }
  }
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
  if (!contains(ok("nvcc --version"), "release 13.")) GTEST_SKIP() << "the objects need CUDA 13 to link";
  use_database();
  const std::string link = R"(nvcc -arch=sm_80 -dlink "$FIXTURES"/outer.o "$FIXTURES"/inner.o -o linked.o)";
  ok("REGBLAME_BUILD=linked regblame-launch " + link);
  const json outer = ask("show HEAD --kernel outer")["kernels"].at(0);
  EXPECT_EQ(outer["source"], "outer.cu");
  EXPECT_EQ(outer["stage"], "final");
  EXPECT_EQ(outer["registers"], usage_in_report(ok(link + " --resource-usage 2>&1")).begin()->second[0]);
}

TEST_F(VersionOne, ARecipeIsReplayed) {
  use_database();
  make_recipes_our_own();
  ok("regblame backfill HEAD~3 --build . && git show HEAD~3:a.cu > ../old.cu");
  EXPECT_EQ(registers("blur", "HEAD~3 --build ."), bare_registers("../old.cu"));
}

}  // namespace
}  // namespace regblame::test
