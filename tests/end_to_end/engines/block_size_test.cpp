// Block sizes from launch sites, and what they change.

#include "tests/support/sandbox.hpp"

namespace regblame::test {
namespace {

class BlockSizes : public Sandbox {
 protected:
  void build(const std::string& text, const std::string& flags = "") {
    write("a.cu", text);
    commit("change");
    compile(flags + " a.cu");
  }

  static std::string launched(const std::string& name, int values, const std::string& configuration) {
    return kernel(name, values) + "void run_" + name + "(float* p, int n) { " + name + "<<<1, " + configuration +
           ">>>(p); }\n";
  }
};

TEST_F(BlockSizes, ALaunchSiteDecidesWhetherAStepIsLost) {
  build(launched("k", 16, "32") + launched("wide", 16, "BLOCK"), "-DBLOCK=1024");
  build(launched("k", 30, "32") + launched("wide", 16, "BLOCK"), "-DBLOCK=1024");
  EXPECT_EQ(ask("check --base HEAD~")["violations"].size(), 0);
  build(launched("k", 30, "32") + launched("wide", 30, "BLOCK"), "-DBLOCK=1024");
  const json violation = ask("check --base HEAD~", 1)["violations"].at(0);
  EXPECT_EQ(violation["occupancy"]["threads"], 1024);
  EXPECT_EQ(violation["kernel"]["threads_origin"], "launch_site");
  EXPECT_THAT(
      ok("regblame blame"),
      HasSubstr("at 1024 threads: 2 -> 1 blocks per SM; back to 2 at 32 registers (block size from a launch site)"));
}

TEST_F(BlockSizes, OfSeveralSizesTheWorstLossIsShown) {
  const std::string second = "void again(float* p) { k<<<1, 1024>>>(p); }\n";
  build(launched("k", 16, "32") + second);
  build(launched("k", 80, "32") + second);
  EXPECT_EQ(ask("check --base HEAD~", 1)["violations"].at(0)["metric"], "threads");
}

TEST_F(BlockSizes, TheCommandLineComesBeforeARuleAndThatBeforeASiteAndThatBeforeBounds) {
  build(kernel("k", 16, "__launch_bounds__(512)") + "void run(float* p) { k<<<1, 64, 40000>>>(p); }\n");
  const auto occupancy = [&](const std::string& options) {
    return ask("explain k " + options)["reports"].at(0)["occupancy"];
  };
  EXPECT_EQ(occupancy("")["threads"], 64);
  EXPECT_EQ(occupancy("")["blocks_per_sm"], 4);
  EXPECT_EQ(occupancy("--shared 80000")["blocks_per_sm"], 2);
  write("regblame.toml", "[[budget]]\nthreads = 128\ndynamic_shared_bytes = 100000\n");
  EXPECT_EQ(occupancy("")["threads_origin"], "budget");
  EXPECT_EQ(occupancy("")["blocks_per_sm"], 1);
  EXPECT_EQ(occupancy("--threads 32")["threads"], 32);
}

TEST_F(BlockSizes, ACompileIsHeldToAFloorAtItsLaunchSitesSize) {
  write("regblame.toml", "[[budget]]\nmin_blocks_per_sm = 2\n");
  write("a.cu", launched("k", 30, "1024"));
  EXPECT_THAT(sh("regblame-launch nvcc -arch=sm_80 -c a.cu").err, HasSubstr("error: k fits 1 block per SM"));
}

TEST_F(BlockSizes, WithNoneKnownItSaysWhatHoldsAtAnySizeAndFoldsWhatIsHarmless) {
  build(launched("small", 2, "n") + launched("k", 16, "n"));
  build(launched("small", 18, "n") + launched("k", 30, "n"));
  EXPECT_EQ(ask("show --kernel k")["kernels"].at(0)["threads"], nullptr);
  for (const char* command : {"blame", "diff HEAD~", "diff HEAD~ --format markdown"}) {
    EXPECT_THAT(ok(std::string("regblame ") + command),
                testing::AllOf(testing::ContainsRegex("100% -(>|&gt;) 75%"),
                               HasSubstr("1 more kernel grew at no cost in occupancy: small"), Not(HasSubstr("256"))));
  }
}

TEST_F(BlockSizes, EachCommitHasItsOwnSitesAndAKernelItsFileAndLine) {
  write("k.cuh", "\n\n" + kernel("k", 16));
  build("#include \"k.cuh\"\nvoid run(float* p) { k<<<1, 64>>>(p); }\n");
  build("#include \"k.cuh\"\nvoid run(float* p) { k<<<1, 96>>>(p); }\n");
  const json old = ask("show HEAD~")["kernels"].at(0);
  EXPECT_EQ(old["threads"], 64);
  EXPECT_EQ(old["file"], "k.cuh");
  EXPECT_EQ(old["line"], 3);
  EXPECT_EQ(ask("show")["kernels"].at(0)["threads"], 96);
}

TEST_F(BlockSizes, ABlockSizeAttributeIsRead) {
  write("a.cu", kernel("k", 16, "__block_size__((32, 4, 1))"));
  if (sh("nvcc -arch=sm_90 -c a.cu").status != 0) GTEST_SKIP() << "this toolkit has no __block_size__";
  ok("regblame-launch nvcc -arch=sm_90 -c a.cu");
  EXPECT_EQ(ask("show")["kernels"].at(0)["threads"], 128);
}

}  // namespace
}  // namespace regblame::test
