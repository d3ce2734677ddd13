// What a commit's diff shows of a flag.

#include "analysis/history/script_change.hpp"

#include <gmock/gmock.h>

#include "tests/support/random.hpp"

namespace regblame::analysis {
namespace {

bool shows(const std::string& before, const std::string& after, const Strings& removed, const Strings& added) {
  ScriptChange change;
  change.add(before, after);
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
  EXPECT_FALSE(shows("", "set(REGRESSION_TIMEOUT 64)", {}, {"-maxrregcount=64"}));
  EXPECT_FALSE(shows("-DX=40", "-DX=30", {}, {"-DX=30"}));
  EXPECT_FALSE(shows("-DX=0", "-DX=8", {"-DX=0"}, {"-DX=50"}));
  EXPECT_FALSE(shows("-G -O1", "-O1 -G -Wall", {}, {"-G"}));
}

TEST(ScriptChange, AnyTextShowsNothingAgainstItselfAndAFlagThatIsAppended) {
  test::Random random(21);
  for (int round = 0; round < 2000; ++round) {
    const std::string text = random.text("ab-=DX_(), #\"$<>\n\r\t019", 60);
    EXPECT_FALSE(shows(text, text, {}, {random.text("-DXI=,1", 8)})) << text;
    EXPECT_TRUE(shows(text, text + "\nF += -DTILE=64\n", {}, {"-DTILE=64"})) << text;
  }
}

}  // namespace
}  // namespace regblame::analysis
