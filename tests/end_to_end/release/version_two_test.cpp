// What release 0.2 stored gives the answers that it gave then.

#include "tests/support/stored_history.hpp"

namespace regblame::test {
namespace {

/// Blanks the sentences whose wording is free to change. There must still be as many of them.
void blank_free_wording(json& value, bool is_free = false) {
  if (is_free && value.is_string()) value = "";
  if (!value.is_structured()) return;
  for (const auto& [key, member] : value.items())
    blank_free_wording(member, is_free || key == "advice" || key == "doubts" || key == "reason");
}

class VersionTwo : public StoredHistory {
 protected:
  VersionTwo() : StoredHistory("version-2") {}

  void expect_same_answer(const std::string& name, const std::string& directory = "answers") {
    const json statuses = json::parse(system::read_file(fixtures_ / directory / "statuses.json"));
    const system::Outcome outcome = sh("regblame " + questions().at(name) + " --json");
    EXPECT_EQ(outcome.status, statuses.at(name)) << name << "\n" << outcome.err;
    json then = json::parse(system::read_file(fixtures_ / directory / (name + ".json")));
    json now = json::parse(outcome.out, nullptr, false);
    ASSERT_TRUE(now.is_object()) << name << "\n" << outcome.out;
    blank_free_wording(then);
    blank_free_wording(now);
    expect_within(then, now, name);
  }

  void expect_same_answers(const std::string& directory = "answers") {
    for (const auto& [name, arguments] : questions()) expect_same_answer(name, directory);
  }

  /// As for a user who upgrades: the database was written in this very checkout, which still has its generated header.
  void use_database_as_written_here() {
    use_database();
    make_recipes_our_own();
    for (const std::string table : {"measurements", "listings"})
      execute(open_database(), "UPDATE " + table + " SET checkout = '" + project_.string() + "'");
    ok("mkdir generated && cp size.h.in generated/size.h");
  }
};

TEST_F(VersionTwo, ADatabaseInTheCheckoutThatWroteIt) {
  use_database_as_written_here();
  expect_same_answers();
}

TEST_F(VersionTwo, ADatabaseOfAnotherCheckout) {
  use_database();
  expect_same_answers();
}

TEST_F(VersionTwo, AnExportOfVersionTwo) {
  EXPECT_EQ(ask("import \"$FIXTURES/export-2.jsonl\"")["measurements"], 13);
  expect_same_answers("answers-without-annotations");
}

TEST_F(VersionTwo, AnExportOfVersionThreeWithWhatBisectProvedAndARun) {
  const json imported = ask("import \"$FIXTURES/export-3.jsonl\"");
  EXPECT_EQ(imported["measurements"], 13);
  EXPECT_EQ(imported["annotations"], 2);
  expect_same_answers();
}

TEST_F(VersionTwo, AnExportAddsNothingToTheDatabaseThatItCameFrom) {
  use_database();
  const json imported = ask("import \"$FIXTURES/export-3.jsonl\"");
  EXPECT_EQ(imported["measurements"], 0);
  EXPECT_EQ(imported["annotations"], 0);
}

TEST_F(VersionTwo, ADatabaseCanBeExportedAgain) {
  use_database();
  ok("regblame export ../again.jsonl && regblame daemon stop && rm -r .git/regblame && regblame import ../again.jsonl");
  expect_same_answers();
}

TEST_F(VersionTwo, PushedHistoryWhichCanBePushedOnUnchanged) {
  ok("git clone -q --mirror \"$FIXTURES/repository.bundle\" ../remote && git init -q --bare ../second");
  EXPECT_EQ(ask("pull ../remote")["measurements"], 13);
  expect_same_answers();
  EXPECT_EQ(ask("push ../remote")["measurements"], 0);
  ok("regblame push ../second && regblame daemon stop && rm -r .git/regblame && regblame pull ../second");
  expect_same_answers();
}

TEST_F(VersionTwo, TheFileOfARunOnAnotherNode) {
  ok("regblame import \"$FIXTURES/export-2.jsonl\"");
  EXPECT_EQ(ask("import \"$FIXTURES/run.jsonl\"")["annotations"], 1);
  expect_same_answer("show");
  expect_same_answer("show-head");
}

TEST_F(VersionTwo, ARecordSpooledBesideTheDatabase) {
  ok("mkdir .git/regblame/history.db.spool && cp \"$FIXTURES\"/*.record .git/regblame/history.db.spool");
  const json then = json::parse(system::read_file(fixtures_ / "show-spooled.json"));
  expect_within(then, ask("show --build spooled"), "show-spooled");
  EXPECT_FALSE(exists(".git/regblame/history.db.spool"));
}

TEST_F(VersionTwo, TheLockFileIsWhatAcceptsTheLoss) {
  use_database_as_written_here();
  EXPECT_THAT(read("regblame.lock"), testing::AllOf(HasSubstr("version = 2"), HasSubstr("against_base = true")));
  ok("git checkout -q HEAD~ -- regblame.lock");
  EXPECT_THAT(each(ask("check --base HEAD~", 1)["violations"], "kernel/name"), ElementsAre("sharpen"));
}

TEST_F(VersionTwo, ANewBuildIsJudgedAgainstAStoredBaseAndTheLockFileAcceptsNoLargerLoss) {
  if (!contains(ok("nvcc --version"), "V13.0.88")) GTEST_SKIP() << "the base was measured with nvcc 13.0.88";
  use_database_as_written_here();
  ok("sed -i 's/n = 90/n = 200/' sharpen.cu && REGBLAME_BUDGET=off ninja sharpen.o");
  const json violations = ask("check --base HEAD~", 1)["violations"];
  EXPECT_THAT(each(violations, "against_base"), Contains(true));
}

TEST_F(VersionTwo, ARecipeIsReplayed) {
  use_database_as_written_here();
  ok("regblame backfill HEAD~5 --source blur.cu && git show HEAD~5:blur.cu > ../old.cu");
  EXPECT_EQ(registers("blur", "HEAD~5"), bare_registers("-arch=sm_90 ../old.cu"));
}

}  // namespace
}  // namespace regblame::test
