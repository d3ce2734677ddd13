#include "tests/support/sandbox.hpp"

namespace regblame::test {
namespace {

class Budgets : public Sandbox {};

TEST_F(Budgets, AnOverBudgetMakeFailsAndFailsAgainWithTheDaemonAndWithout) {
  write("a.cu", kernel("wide", 60));
  write("Makefile", "a.o: a.cu\n\tregblame-launch nvcc -arch=sm_80 -c a.cu\n");
  write("regblame.toml", "[[budget]]\nregisters = 32\n");
  const std::int64_t used = bare_registers("a.cu");
  for (const char* make : {"make", "make", "REGBLAME_NO_DAEMON=1 make", "REGBLAME_NO_DAEMON=1 make"}) {
    const system::Outcome outcome = sh(make);
    EXPECT_NE(outcome.status, 0);
    EXPECT_THAT(outcome.err, HasSubstr("a.cu:1: error: wide uses " + std::to_string(used) +
                                       " registers on sm_80; the budget is 32 (regblame.toml:2)"));
    EXPECT_FALSE(exists("a.o"));
  }
  const json violation = ask("check", 1)["violations"].at(0);
  EXPECT_EQ(violation["kernel"]["name"], "wide");
  EXPECT_EQ(violation["value"], used);
  EXPECT_EQ(violation["limit"], 32);
  EXPECT_THAT(sh("REGBLAME_BUDGET=warn make").err, HasSubstr("a.cu:1: warning: wide"));
  EXPECT_TRUE(exists("a.o"));
}

TEST_F(Budgets, AVariableIsABudgetWithNoFileAndADeviceIsNeverDeleted) {
  write("a.cu", kernel("wide", 60));
  ok("ln -s /dev/null sink");
  const system::Outcome outcome = sh("REGBLAME_MAX_REGISTERS=32 regblame-launch nvcc -arch=sm_80 -cubin a.cu -o sink");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("(REGBLAME_MAX_REGISTERS)"));
  EXPECT_TRUE(exists("sink"));
  EXPECT_EQ(sh("REGBLAME_MAX_REGISTERS=255 regblame check").status, 0);
  EXPECT_THAT(sh("REGBLAME_MAX_REGISTERS=many regblame check").err, HasSubstr("must be a whole number"));
}

TEST_F(Budgets, AMistakeInTheFileFailsTheCompileWithItsLine) {
  write("a.cu", kernel("k", 8));
  write("regblame.toml", "[[budget]]\nregsters = 32\n");
  const system::Outcome outcome = sh("regblame-launch nvcc -arch=sm_80 -cubin a.cu");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_EQ(outcome.err, "regblame.toml:2: error: unknown key 'regsters'; did you mean 'registers'?\n");
  EXPECT_EQ(sh("regblame check").status, 2);
  EXPECT_EQ(ask("show")["kernels"].size(), 1);
  EXPECT_EQ(sh("REGBLAME_BUDGET=off regblame-launch nvcc -arch=sm_80 -cubin a.cu").status, 0);
}

TEST_F(Budgets, ACalleesSpillsCountAgainstItsKernelAlone) {
  write("a.cu", replace_all(kernel("helper", 60, "__noinline__"), "__global__", "__device__") +
                    "__global__ void caller(volatile float* p) { helper(p); }\n" + kernel("bystander", 4));
  write("regblame.toml", "[[budget]]\nspill_bytes = 0\n");
  EXPECT_THAT(sh("regblame-launch nvcc -arch=sm_80 -maxrregcount=32 -cubin a.cu").err,
              HasSubstr("calls helper, which spills"));
  EXPECT_THAT(each(ask("check", 1)["violations"], "kernel/name"), ElementsAre("caller"));
}

}  // namespace
}  // namespace regblame::test
