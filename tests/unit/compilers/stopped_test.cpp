#include "toolchains/stopped.hpp"

#include <gmock/gmock.h>

#include "tests/support/random.hpp"

namespace regblame::toolchains {
namespace {

TEST(Stopped, EachStageSaysSoInItsOwnWords) {
  EXPECT_TRUE(was_stopped(137, "Killed\n"));
  EXPECT_TRUE(was_stopped(130, ""));
  EXPECT_TRUE(was_stopped(255, "nvcc: Terminated\n"));
  EXPECT_TRUE(was_stopped(2, "nvcc error   : 'gcc' died due to signal 2 \n"));
  EXPECT_TRUE(was_stopped(9, "nvcc error   : 'ptxas' died due to signal 9 (Kill signal)\n"));
  EXPECT_TRUE(was_stopped(4, "\nCompilation terminated.\n"));
  EXPECT_TRUE(was_stopped(1, "gcc: fatal error: Killed signal terminated program cc1plus\ncompilation terminated.\n"));
}

TEST(Stopped, ABrokenSourceOrACrashIsNot) {
  EXPECT_FALSE(was_stopped(1, "a.cu:1:10: fatal error: b.h: No such file or directory\ncompilation terminated.\n"));
  EXPECT_FALSE(was_stopped(4, "Error limit reached.\n100 errors detected in \"a.cu\".\nCompilation terminated.\n"));
  EXPECT_FALSE(was_stopped(2, "a.cu(3): error: expected a \";\"\n  puts(\"it died due to signal 9 \")\n"));
  EXPECT_FALSE(was_stopped(11, "nvcc error   : 'ptxas' died due to signal 11 (Invalid memory reference)\n"));
  EXPECT_FALSE(was_stopped(139, "Segmentation fault\n"));
}

TEST(Stopped, WarningsAroundTheWordsChangeNothing) {
  test::Random random(11);
  for (int round = 0; round < 500; ++round) {
    const std::string warning = "a.cu(1): warning: " + random.text("abc :'\"9\t", 60) + random.one_of({"\n", "\r\n"});
    const std::string words = random.one_of({"nvcc: Interrupt\n", "Compilation terminated.\n"});
    EXPECT_TRUE(was_stopped(1, warning + words + warning)) << warning;
    EXPECT_FALSE(was_stopped(1, warning + warning)) << warning;
  }
}

}  // namespace
}  // namespace regblame::toolchains
