// What is read from objects, fatbins and archives, and nvcc's rarer options.

#include "tests/support/sandbox.hpp"

namespace regblame::test {
namespace {

using Binaries = Sandbox;

TEST_F(Binaries, CompressedCodeKeepsItsLaunchBounds) {
  write("a.cu", kernel("k", 20, "__launch_bounds__(64)"));
  for (const std::string flags :
       {"-Xfatbin -compress-all", "--fatbin-options -compress-all --compress-mode=speed", "-rdc=true"}) {
    ok("REGBLAME_BUILD='" + flags + "' regblame-launch nvcc -arch=sm_80 -c a.cu " + flags);
    EXPECT_THAT(each(ask("show")["kernels"], "launch_bound"), ElementsAre(64)) << flags;
  }
}

TEST_F(Binaries, Sm90AndSm90aEachHaveTheirOwnCode) {
  write("a.cu", "#ifdef __CUDA_ARCH_FEAT_SM90_ALL\n#define B 384\n#else\n#define B 128\n#endif\n" +
                    kernel("k", 8, "__launch_bounds__(B)"));
  ok("regblame-launch nvcc -gencode arch=compute_90,code=sm_90 -gencode arch=compute_90a,code=sm_90a -c a.cu");
  EXPECT_THAT(each(ask("show --arch sm_90")["kernels"], "launch_bound"), ElementsAre(128));
  EXPECT_THAT(each(ask("show --arch sm_90a")["kernels"], "launch_bound"), ElementsAre(384));
}

TEST_F(Binaries, InspectGivesTheSpillsThatPtxasReports) {
  write("a.cu", spilling_kernel("big", 64) + kernel("small", 4));
  const std::string flags =
      "-gencode arch=compute_80,code=sm_80 -gencode arch=compute_90a,code=sm_90a -Xfatbin -compress-all ";
  ok("nvcc " + flags + "-c a.cu && ar cr whole.a a.o && mkdir lib && ar crT lib/thin.a a.o");
  const Usage reported = bare(flags + "a.cu");
  for (const std::string file : {"a.o", "whole.a", "lib/thin.a"})
    EXPECT_EQ(usage_in(ask("inspect " + file)["kernels"]), reported) << file;
}

TEST_F(Binaries, AKernelThatIsInTwoMembersHasEachOnesSpillsAndACutArchiveIsRefused) {
  write("a.cu", spilling_kernel("k", 64));
  write("b.cu", kernel("k", 4));
  ok("nvcc -arch=sm_80 -c a.cu b.cu && ar cr both.a a.o b.o && head -c -2000 both.a > cut.a");
  EXPECT_THAT(each(ask("inspect both.a")["kernels"], "spill_store_bytes"),
              ElementsAre(bare("a.cu").begin()->second[2], 0));
  EXPECT_THAT(sh("regblame inspect cut.a").err, HasSubstr("cut short"));
}

TEST_F(Binaries, WhereNoSpillsAreMarkedTheyStayUnknown) {
  REGBLAME_NEEDS(!extra_nvcc("cuda-12.0").empty(), "CUDA 12.0");
  write("a.cu", spilling_kernel("big", 64));
  ok(shell_word(extra_nvcc("cuda-12.0")) + " -arch=sm_80 -cubin a.cu");
  EXPECT_THAT(each(ask("inspect a.cubin")["kernels"], "spill_store_bytes"), ElementsAre(nullptr));
}

TEST_F(Binaries, ALinkCountsForTheMembersOfAThinArchive) {
  write("a.cu", kernel("k", 20));
  ok("regblame-launch nvcc -arch=sm_80 -r -c a.cu && ar crT liba.a a.o");
  EXPECT_THAT(each(ask("show")["kernels"], "stage"), ElementsAre("before_link"));
  ok("regblame-launch nvcc -arch=sm_80 -dlink -o link.o liba.a");
  const json kernels = ask("show")["kernels"];
  EXPECT_THAT(each(kernels, "stage"), ElementsAre("final"));
  EXPECT_THAT(each(kernels, "source"), ElementsAre("a.cu"));
}

TEST_F(Binaries, AFamilyArchitectureAndALongOptionAreReplayedAsTheyWere) {
  const auto build = [&](int values) {
    write("a.cu", "#if __CUDA_ARCH__ == 1000\n#define N " + std::to_string(values) + "\n#else\n#define N 4\n#endif\n" +
                      kernel("k", "N"));
    commit("a size");
    ok("regblame-launch nvcc -gencode arch=compute_100f,code=sm_103 --cudafe-options --diag_suppress=177 -c a.cu");
  };
  build(20);
  build(60);
  const json finding = ask("bisect k")["findings"].at(0);
  EXPECT_EQ(finding["verdict"], "single");
  EXPECT_EQ(finding["after"]["registers"], registers("k"));
}

TEST_F(Binaries, AFamilyArchitectureKeepsItsSpillsThroughALink) {
  write("a.cu", kernel("k", 100));
  commit("start");
  for (const std::string other : {"", " -gencode arch=compute_80,code=sm_80"}) {
    const std::string flags = "-gencode arch=compute_100f,code=sm_100 -maxrregcount=32" + other;
    const Usage expected = usage_in_report(ok("regblame-launch nvcc " + flags + " -Xptxas=-v -dc a.cu -o a.o 2>&1"));
    ok("regblame-launch nvcc " + flags + " -dlink a.o -o l.o");
    const json linked = ask("show --arch sm_100f")["kernels"].at(0);
    EXPECT_EQ(linked["stage"], "final");
    EXPECT_EQ(linked["spill_store_bytes"], expected.at("sm_100f " + linked["symbol"].get<std::string>())[2]);
  }
}

TEST_F(Binaries, SpillsWhoseMarksHaveWrappedAreUnknown) {
  std::string ptx =
      ".version 7.0\n.target sm_80\n.address_size 64\n.visible .entry big(.param .u64 p) {\n.reg .b64 a; .reg .b32 "
      "v<200>; ld.param.u64 a, [p];\n";
  for (int at = 0; at < 200; ++at) ptx += "ld.volatile.global.b32 v" + std::to_string(at) + ", [a];\n";
  for (int at = 0; at < 48 * 200; ++at) ptx += "st.volatile.global.b32 [a], v" + std::to_string(at % 200) + ";\n";
  write("a.ptx", ptx + "ret; }\n");
  const Usage expected =
      usage_in_report(ok("nvcc -arch=sm_80 -maxrregcount=24 -Xptxas=-v,-O1 -cubin a.ptx -o a.cubin 2>&1"));
  ASSERT_GT(expected.begin()->second[3], 4 * 8192);
  const json found = ask("inspect a.cubin")["kernels"].at(0);
  EXPECT_EQ(found["stack_bytes"], expected.begin()->second[1]);
  EXPECT_EQ(found["spill_load_bytes"], nullptr);
}

TEST_F(Binaries, ACacheOfTritonsGivesEachKernelItsBlockAndSharedMemory) {
  write("a.cu", "extern \"C\" " + kernel("matmul", 40));
  write("cache/AB12/matmul.json",
        R"({"name": "matmul", "shared": 49152, "num_warps": 4, "target": {"warp_size": 32}})");
  write("cache/AB12/__grp__matmul.json", "{}");
  const std::int64_t expected = bare_registers("-cubin a.cu");
  ok("nvcc -arch=sm_80 -cubin a.cu -o cache/AB12/matmul.cubin");
  const json found = ask("inspect cache")["kernels"].at(0);
  EXPECT_EQ(found["registers"], expected);
  EXPECT_EQ(found["threads"], 128);
  EXPECT_THAT(ok("regblame inspect cache/AB12/matmul.cubin"), testing::ContainsRegex("at 128 threads.* 3 blocks"));
  EXPECT_THAT(sh("mkdir empty && regblame inspect empty").err, HasSubstr("holds no kernel's binary"));
}

}  // namespace
}  // namespace regblame::test
