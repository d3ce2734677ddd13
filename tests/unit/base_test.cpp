// A change held against its base, on plain values.

#include <gmock/gmock.h>

#include "core/budget/regression.hpp"
#include "output/diagnostics.hpp"
#include "tests/support/plain_history.hpp"
#include "tests/support/random.hpp"

namespace regblame::core {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class Base : public testing::Test, public test::PlainHistory {
 protected:
  /// "20 -> 40", or why it cannot be told.
  std::string verdict(const std::string& base = "c1") {
    const Comparison found = against(base);
    if (!found.unmeasured_before.empty()) return "base: " + found.unmeasured_before[0].reason;
    if (!found.unsure_after.empty()) return "head: " + found.unsure_after[0].reason;
    const Change& change = found.changes.at(0);
    return (change.before ? std::to_string(*change.before->at(core::figure::registers)) : "new") + " -> " +
           std::to_string(*change.after->at(core::figure::registers));
  }
};

TEST_F(Base, LaterFiguresStandForItOnlyAcrossDocumentsAndCode) {
  for (const std::string path : {"README.md", "docs/notes.txt", "other.cu", "host.cpp", "unread.h", "regblame.lock"}) {
    const std::string base = commit({{"a.cu", path}});
    commit({{path, "changed"}});
    compile({.registers = 20});
    EXPECT_EQ(verdict(base), "20 -> 20") << path;
  }
  for (const std::string path :
       {"Makefile", "build.sh", "ci.yml", "config.h.in", "make.inc", "flags.txt", "configure"}) {
    const std::string base = commit({{"a.cu", path}, {"stamp.py", path}});
    commit({{path, "changed"}});
    compile({.registers = 20});
    EXPECT_THAT(verdict(base), HasSubstr("base: it was built only with other")) << path;
  }
}

TEST_F(Base, ItsOwnBuildIsComparedWhereTheChangeShowsTheFlag) {
  commit({{"a.cu", "text"}, {"build.sh", "nvcc"}});
  compile({.registers = 90});
  compile({.registers = 32, .flags = {"-maxrregcount=32"}});  // tried by hand first
  commit({{"build.sh", "nvcc --maxrregcount=32"}});
  compile({.registers = 32, .flags = {"-maxrregcount=32"}});
  EXPECT_EQ(verdict(), "90 -> 32");
}

TEST_F(Base, FiguresWithTheFlagThatTheChangeAddsAreNotItsOwn) {
  commit({{"a.cu", "text"}, {"build.sh", "nvcc"}});
  compile({.registers = 32, .flags = {"-maxrregcount=32"}});
  commit({{"build.sh", "nvcc -maxrregcount=32"}});
  compile({.registers = 32, .flags = {"-maxrregcount=32"}});
  EXPECT_THAT(verdict(), HasSubstr("only with -maxrregcount=32, which this change adds"));
}

TEST_F(Base, ALocalFlagOnOneSideNeitherFailsAChangeNorExcusesIt) {
  commit({{"a.cu", "one"}});
  compile({.registers = 90, .flags = {"-DBIG"}});
  commit({{"a.cu", "two"}, {"plot.py", "1"}});
  compile({.registers = 40});
  EXPECT_THAT(verdict(), HasSubstr("other flags (-DBIG), which this change does not show"));
  EXPECT_THAT(against("c1").changes, IsEmpty());
}

TEST_F(Base, AHeadThatWasNotCompiledSinceAScriptChangedIsUnsure) {
  commit({{"a.cu", "text"}, {"build.py", "one"}});
  compile({.registers = 20});
  commit({{"build.py", "two"}});
  EXPECT_THAT(verdict(), HasSubstr("head: it was not compiled since"));
}

TEST_F(Base, AnOlderCompileServesBothSidesOfAChangeToCodeAlone) {
  commit({{"a.cu", "text"}, {"plot.py", "one"}});
  compile({.registers = 20});
  const std::string base = commit({{"plot.py", "two"}});
  commit({{"a.cu", "grown"}});
  compile({.registers = 40});
  EXPECT_EQ(verdict(base), "20 -> 40");
}

TEST_F(Base, AReplayStandsOnlyWithTheFlagsOfItsOwnScripts) {
  commit({{"a.cu", "one"}, {"Makefile", "one"}});
  Measurement& replay = compile({.registers = 32, .flags = {"-O1"}});
  replay.origin = Origin::replayed;
  commit({{"a.cu", "two"}});
  compile({.registers = 32, .flags = {"-O1"}});
  EXPECT_EQ(verdict(), "32 -> 32");

  const std::string base = commit({{"a.cu", "three"}, {"Makefile", "two"}});
  Measurement& later_replay = compile({.registers = 32, .flags = {"-O1"}});
  later_replay.origin = Origin::replayed;
  commit({{"a.cu", "four"}, {"Makefile", "three"}});
  later_replay.setup = compile({.registers = 32, .flags = {"-O1"}}).setup;
  EXPECT_THAT(verdict(base), HasSubstr("base: "));
}

TEST_F(Base, CodeThatHidAHeaderOrMayGenerateOneIsNotInert) {
  commit({{"a.cu", "text"}, {"own/size.h", "4"}, {"vendor/size.h", "64"}});
  commit({{"own/size.h", ""}});
  compile({.registers = 90, .headers = {"vendor/size.h"}});
  EXPECT_THAT(verdict(), HasSubstr("base: "));

  const std::string base = commit({{"a.cu", "other text"}, {"generator.cpp", "4"}});
  commit({{"generator.cpp", "64"}});
  compile({.registers = 90, .generated = {{"build/table.h", "64"}}});
  EXPECT_THAT(verdict(base), HasSubstr("base: "));
}

TEST_F(Base, AKernelIsNewOnlyIfNoUnknownSourceMayHaveHadIt) {
  commit({{"old.cu", "text"}});
  commit({{"a.cu", "text"}});
  compile({.registers = 90});
  EXPECT_EQ(verdict(), "new -> 90");
  commit({{"old.cu", ""}});
  EXPECT_THAT(verdict(), HasSubstr("may have had the kernels that look new"));
}

TEST_F(Base, AnArchitectureThatItWasNotBuiltForIsUnknown) {
  commit({{"a.cu", "one"}});
  compile({.registers = 20, .flags = {"-arch=native"}});
  commit({{"a.cu", "two"}});
  compile({.registers = 90, .flags = {"-arch=native"}, .arch = "sm_90"});
  EXPECT_THAT(verdict(), HasSubstr("not built for sm_90"));
}

TEST_F(Base, TheFirstReleasesMeasurementsArePlacedByTheirCommit) {
  commit({{"a.cu", "text"}, {"build.sh", "one"}});
  commit({{"build.sh", "two"}});
  compile({.registers = 20}).setup.reset();
  EXPECT_THAT(verdict(), HasSubstr("base: "));
  commit({{"README", "words"}});
  EXPECT_EQ(verdict("c2"), "20 -> 20");
}

bool shows(const std::string& before, const std::string& after, const Strings& removed, const Strings& added) {
  ScriptChange change;
  change.add("Makefile", before, after);
  Cause cause;
  cause.flags_removed = removed;
  cause.flags_added = added;
  return change.shows(cause);
}

TEST(ScriptChange, ItShowsAFlagInAnySpellingOrByItsValue) {
  EXPECT_TRUE(shows("FLAGS=", "FLAGS=-maxrregcount=32", {}, {"-maxrregcount=32"}));
  EXPECT_TRUE(shows("", "nvcc --maxrregcount 32\r\n", {}, {"-maxrregcount=32"}));
  EXPECT_TRUE(shows("", "add_compile_options(--device-debug)", {}, {"-G"}));
  EXPECT_TRUE(shows("set(TILE 32)", "set(TILE 64)", {"-DTILE=32"}, {"-DTILE=64"}));
  EXPECT_TRUE(shows("CAP =\n-maxrregcount=$(CAP)", "CAP = 48\n-maxrregcount=$(CAP)", {}, {"-maxrregcount=48"}));
  EXPECT_TRUE(shows("set(CMAKE_CUDA_STANDARD 17)", "set(CMAKE_CUDA_STANDARD 20)", {"-std=c++17"}, {"-std=c++20"}));
  EXPECT_TRUE(shows("-Xptxas -O3", "-Xptxas -O1", {"-Xptxas=-O3"}, {"-Xptxas=-O1"}));
  EXPECT_TRUE(shows("target_compile_definitions(k PRIVATE SMALL)", "", {"-DSMALL"}, {}));
}

TEST(ScriptChange, ItDoesNotShowWhatACommentOrAnotherFlagHolds) {
  EXPECT_FALSE(shows("", "# -DX=40\nall: # 40\n", {}, {"-DX=40"}));
  EXPECT_FALSE(shows("-DF=8", "-DF=0", {"-DF=8", "-DL=8"}, {"-DF=0", "-DL=0"}));
  EXPECT_FALSE(shows("", "JOBS = 1", {}, {"-DX=1"}));
  EXPECT_FALSE(shows("", "TEST_SIZE=64", {}, {"-DN=64"}));
  EXPECT_FALSE(shows("", "set(JOBS 64)", {}, {"-maxrregcount=64"}));
  EXPECT_FALSE(shows("-DX=40", "-DX=30", {}, {"-DX=30"}));
  EXPECT_FALSE(shows("-DX=0", "-DX=8", {"-DX=0"}, {"-DX=50"}));
  EXPECT_FALSE(shows("-G -O1", "-O1 -G -Wall", {}, {"-G"}));
}

TEST(ScriptChange, ItKnowsANewDefaultOfACachedSettingFromANewSetting) {
  const auto changes_default = [](const std::string& before, const std::string& after) {
    ScriptChange change;
    change.add("CMakeLists.txt", before, after);
    return change.changes_cached_default();
  };
  EXPECT_TRUE(changes_default("set(TILE 4 CACHE STRING \"\")", "set(TILE 64 CACHE STRING \"\")"));
  EXPECT_TRUE(changes_default("option(WIDE \"Wide tiles\")", "option(WIDE \"Wide tiles\" ON)"));
  EXPECT_FALSE(changes_default("", "option(WIDE \"Wide tiles\" ON)"));
  EXPECT_FALSE(changes_default("set(TILE 4 CACHE STRING \"a\")", "set(TILE 4 CACHE STRING \"b\")"));
}

TEST(ScriptChange, AnyTextShowsNothingAgainstItselfAndAFlagThatIsAppended) {
  test::Random random(21);
  for (int round = 0; round < 2000; ++round) {
    const std::string text = random.text("ab-=DX_(), #\"$<>\n\r\t019", 60);
    EXPECT_FALSE(shows(text, text, {}, {random.text("-DXI=,1", 8)})) << text;
    EXPECT_TRUE(shows(text, text + "\nF += -DTILE=64\n", {}, {"-DTILE=64"})) << text;
  }
}

Kernel with(std::int64_t registers, std::int64_t shared = 0, std::int64_t spills = 0) {
  Kernel kernel;
  kernel.symbol = "k";
  kernel.source = "a.cu";
  kernel.arch = "sm_80";
  kernel[core::figure::registers] = registers;
  kernel[core::figure::shared_bytes] = shared;
  kernel[core::figure::spill_store_bytes] = spills;
  kernel[core::figure::spill_load_bytes] = kernel[core::figure::stack_bytes] = 0;
  return kernel;
}

Strings losses(const std::optional<Kernel>& before, const Kernel& after, const std::string& allowed = "",
               const std::string& config = "") {
  const std::string lock =
      allowed.empty() ? "" : "[[allow]]\nkernel = 'k'\nsource = 'a.cu'\narch = 'sm_80'\n" + allowed;
  const Change change{before ? ChangeStatus::changed : ChangeStatus::added, before, after, Match::symbol, {}};
  Strings found;
  for (const Violation& violation :
       regressions({change}, {after}, {parse_config(config), parse_lock(lock)}, {}).violations)
    found.push_back(std::string(name_of(violation.level)) + ": " + output::summary_of(violation));
  return found;
}

TEST(Regression, WithNoBlockSizeKnownOnlyALossAtEverySizeIsAnError) {
  EXPECT_THAT(losses(with(32), with(40)), ElementsAre(HasSubstr("error: k fits 6 blocks")));
  EXPECT_THAT(losses(with(40), with(48)), ElementsAre(HasSubstr("warn: k fits 5 blocks")));
  EXPECT_THAT(losses(with(40), with(48), "", "[[budget]]\nthreads = 256"), ElementsAre(HasSubstr("error: ")));
}

TEST(Regression, AnAllowanceExcusesItsOwnFigureAndNoOtherLoss) {
  const std::string threads = "[[budget]]\nthreads = 256";
  EXPECT_THAT(losses(with(32), with(48), "registers = 48", threads), IsEmpty());
  EXPECT_THAT(losses(with(32), with(48), "min_blocks_per_sm = 5", threads), IsEmpty());
  EXPECT_THAT(losses(with(32), with(64), "min_blocks_per_sm = 5", threads), ElementsAre(HasSubstr("4 blocks")));
  EXPECT_THAT(losses(with(48), with(48, 48000), "registers = 48", threads), ElementsAre(HasSubstr("3 blocks")));
  EXPECT_THAT(losses(with(32), with(48, 0, 8), "spill_bytes = 8", threads), ElementsAre(HasSubstr("5 blocks")));
}

TEST(Regression, ANewKernelIsCalledNewAndASourceThatIsOffIsSilent) {
  EXPECT_THAT(losses(std::nullopt, with(32, 0, 8)),
              ElementsAre("error: k is new, and uses 8 bytes of spills on sm_80"));
  EXPECT_THAT(
      losses(with(32), with(64, 0, 8), "", "[[budget]]\nsource = 'a.cu'\nlevel = 'off'\n[[budget]]\nlevel = 'error'"),
      IsEmpty());
}

}  // namespace
}  // namespace regblame::core
