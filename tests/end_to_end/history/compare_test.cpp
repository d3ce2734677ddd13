// One state under two real toolkits, or for two architectures.

#include "tests/support/sandbox.hpp"

namespace regblame::test {
namespace {

class Toolkits : public Sandbox {
 protected:
  void SetUp() override {
    older_ = shell_word(extra_nvcc("cuda-12.0"));
    REGBLAME_NEEDS(!extra_nvcc("cuda-12.0").empty(), "CUDA 12.0");
    write("a.cu", "__global__ void k(double* p) { p[0] = pow(sin(p[1]), erfinv(p[2])); }\n");
    write("b.cu", kernel("plain", 8));
    commit("start");
  }

  Usage by_older(const std::string& source) {
    return usage_in_report(ok(older_ + " -arch=sm_80 -Xptxas -v -cubin " + source + " 2>&1"));
  }

  std::string older_;
};

TEST_F(Toolkits, TwoBuildsAreComparedWithWhatDiffersBetweenThem) {
  ok("REGBLAME_BUILD=old regblame-launch " + older_ + " -arch=sm_80 -DOLD -c a.cu -o old.o");
  ok("REGBLAME_BUILD=new regblame-launch nvcc -arch=sm_80 -c a.cu b.cu");
  const json result = ask("compare old new");
  ASSERT_EQ(result["changes"].size(), 1);
  EXPECT_EQ(usage_in(each(result["changes"], "before")), by_older("a.cu"));
  EXPECT_EQ(usage_in(each(result["changes"], "after")), bare("a.cu"));
  EXPECT_THAT(result["changes"][0]["differences"]["toolchain_before"], HasSubstr("nvcc 12.0"));
  EXPECT_THAT(each(result["unmeasured"], "source"), ElementsAre("b.cu"));
  EXPECT_THAT(ok("regblame compare old new@80 HEAD"),
              testing::ContainsRegex("\n  flags: dropped -DOLD\n  toolchain: nvcc 12.0[^\n]*\nkernel"));
  EXPECT_THAT(sh("regblame compare old nwe").err, HasSubstr("the builds are new, old"));
}

TEST_F(Toolkits, TwoArchitecturesOfOneBuildAreCompared) {
  ok("regblame-launch nvcc -gencode arch=compute_75,code=sm_75 -gencode arch=compute_120,code=sm_120 -c a.cu");
  const json changes = ask("compare sm_75 120 --all")["changes"];
  EXPECT_EQ(usage_in(each(changes, "before")), bare("-arch=sm_75 a.cu"));
  EXPECT_EQ(usage_in(each(changes, "after")), bare("-arch=sm_120 a.cu"));
  EXPECT_EQ(sh("regblame compare sm_75 sm_90").status, 2);
}

TEST_F(Toolkits, AnotherCompilerIsTriedOnOneKernelOrOnAllAndNothingIsRecorded) {
  compile("a.cu b.cu");
  EXPECT_EQ(usage_in(ask("try k --compiler " + older_)["variants"].at(0)["kernels"]), by_older("a.cu"));
  write("b.cu", kernel("plain", 40));
  Usage expected = by_older("a.cu");
  expected.merge(by_older("b.cu"));
  const json whole = ask("try --compiler " + older_);
  EXPECT_EQ(usage_in(whole["variants"].at(0)["kernels"]), expected);
  EXPECT_THAT(each(whole["recorded"], "registers"), Contains(bare_registers("b.cu")));
  EXPECT_THAT(each(ask("show")["kernels"], "toolchain"), ElementsAre(Not(HasSubstr("12.0"))));

  write("b.cu", "static_assert(__CUDACC_VER_MAJOR__ > 12 || __CUDACC_VER_MINOR__ > 0);\n" + kernel("plain", 8));
  const system::Outcome outcome = sh("regblame try --compiler " + older_);
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.out, testing::ContainsRegex("with nvcc 12.0[.0-9]*: 1 .*b.cu: it does not compile"));
  EXPECT_THAT(sh("regblame try --compiler g++").err, HasSubstr("not the same kind of compiler"));
}

}  // namespace
}  // namespace regblame::test
