#include "tests/support/sandbox.hpp"

namespace regblame::test {
namespace {

class Bisect : public Sandbox {
 protected:
  /// Three constants in a header, far enough apart to be hunks of their own, and a kernel whose size is `formula`.
  void write_sources(int a, int b, int c, const std::string& formula = "A") {
    write("sizes.h", "constexpr int A = " + std::to_string(a) + ";\n\nconstexpr int B = " + std::to_string(b) +
                         ";\n\nconstexpr int C = " + std::to_string(c) + ";\n");
    write("a.cu", "#include \"sizes.h\"\n" + kernel("k", formula));
  }

  json bisected(const std::string& formula, const std::string& options = "") {
    write_sources(10, 10, 10, formula);
    commit("start");
    compile("a.cu");
    write_sources(40, 40, 40, formula);
    commit("grow");
    compile("a.cu");
    return ask("bisect k " + options)["findings"].at(0);
  }
};

TEST_F(Bisect, ASingleCauseInAHeaderIsProvedBothWays) {
  const json finding = bisected("B");
  EXPECT_EQ(finding["verdict"], "single");
  EXPECT_EQ(finding["commit"], head());
  EXPECT_EQ(
      finding["hunks"],
      json::parse(R"([{"file": "sizes.h", "line": 3, "patch": "-constexpr int B = 10;\n+constexpr int B = 40;\n"}])"));
  EXPECT_EQ(finding["after"]["registers"], bare_registers("a.cu"));
  EXPECT_THAT(each(finding["proofs"], "value"),
              ElementsAre(finding["after"]["registers"], finding["before"]["registers"]));
  EXPECT_EQ(ask("bisect k")["compiles"], 0);
}

TEST_F(Bisect, TwoHunksThatDoItOnlyTogetherAreJoint) {
  const json finding = bisected("A < C ? A : C");
  EXPECT_EQ(finding["verdict"], "joint");
  EXPECT_THAT(each(finding["hunks"], "line"), ElementsAre(1, 5));
}

TEST_F(Bisect, HunksThatEachDoItAreSeveral) {
  const json finding = bisected("A > C ? A : C");
  EXPECT_EQ(finding["verdict"], "several");
  EXPECT_THAT(each(finding["hunks"], "line"), UnorderedElementsAre(1, 5));
}

TEST_F(Bisect, OutOfCompilesItIsUndeterminedAndNamesNoUntestedHunk) {
  simulate_nvcc();
  const json finding = bisected("A < C ? A : C", "--max-compiles 2");
  EXPECT_EQ(finding["verdict"], "undetermined");
  EXPECT_EQ(finding["commit"], head());
  EXPECT_THAT(finding["hunks"], IsEmpty());
}

TEST_F(Bisect, OneCommitAmongThirtyTwoTakesAtMostEightCompilesAndEntersNoHistory) {
  simulate_nvcc();
  write("a.cu", kernel("k", 10) + "// 0\n");
  const std::string start = commit("start");
  compile("a.cu");
  std::string guilty;
  for (int number = 1; number <= 32; ++number) {
    write("a.cu", kernel("k", number < 21 ? 10 : 40) + "// " + std::to_string(number == 21 ? 20 : number) + "\n");
    const std::string id = commit("change");
    if (number == 21) guilty = id;
  }
  compile("a.cu");
  write("regblame.toml", "[[budget]]\nregisters = 1\n");
  const json answer = ask("bisect k");
  EXPECT_EQ(answer["findings"].at(0)["commit"], guilty);
  EXPECT_LE(answer["compiles"], 5 + 3);
  EXPECT_THAT(ask("show " + guilty)["kernels"], IsEmpty());
  EXPECT_EQ(ask("bisect k " + start + "..HEAD~3")["findings"].at(0)["commit"], guilty);
}

TEST_F(Bisect, ItGoesIntoAMergeAndPastACommitThatDoesNotCompile) {
  simulate_nvcc();
  write_sources(10, 10, 10);
  commit("start");
  compile("a.cu");
  ok("git checkout -qb topic");
  write_sources(10, 11, 10);
  commit("harmless");
  write_sources(10, 11, 10, "A +");
  commit("broken");
  write_sources(10, 12, 10);
  commit("mended");
  write_sources(40, 12, 10);
  const std::string guilty = commit("grow");
  ok("git checkout -q main && echo '// a remark' >> a.cu && git commit -qam remark && git merge -q topic -m merge");
  compile("a.cu");
  const json finding = ask("bisect k")["findings"].at(0);
  EXPECT_EQ(finding["commit"], guilty);
  EXPECT_EQ(finding["merged_in"], head());
  EXPECT_THAT(each(finding["hunks"], "line"), ElementsAre(1));
}

TEST_F(Bisect, ACommitThatDoesNotCompileStaysACandidate) {
  simulate_nvcc();
  write_sources(10, 10, 10);
  commit("start");
  compile("a.cu");
  write_sources(40, 10, 10, "A +");
  const std::string broken = commit("broken");
  write_sources(40, 10, 10);
  const std::string mended = commit("mended");
  compile("a.cu");
  const json finding = ask("bisect k")["findings"].at(0);
  EXPECT_EQ(finding["commit"], nullptr);
  EXPECT_THAT(finding["candidates"], ElementsAre(mended, broken));
  EXPECT_EQ(finding["verdict"], "single");
}

TEST_F(Bisect, UncommittedWorkIsBisectedAndLeftAsItWasAlsoAfterAKill) {
  write_sources(10, 10, 10);
  commit("start");
  ok("echo stashed >> a.cu && git stash -q");
  write_sources(40, 11, 10);
  ok("git add sizes.h");
  compile("a.cu");
  const std::string state = "cksum .git/index sizes.h a.cu; git stash list; git worktree list; git for-each-ref";
  const std::string before = ok(state);
  ok("set -m; regblame bisect k & job=$!; until pgrep -g $job -x nvcc; do sleep 0.01; done; kill -KILL -- -$job");
  const json finding = ask("bisect k")["findings"].at(0);
  EXPECT_EQ(finding["uncommitted"], true);
  EXPECT_THAT(each(finding["hunks"], "line"), ElementsAre(1));
  EXPECT_EQ(ok(state), before);
}

TEST_F(Bisect, SpillsAreFollowedThroughARenameIntoASubmodule) {
  write("../library/size.h", "#define SIZE 10\n");
  ok("cd ../library && git init -q && git add . && git commit -qm start");
  ok("git submodule add -q ../library lib");
  write("a.cu", "#include <size.h>\n" + kernel("blur_v1", "SIZE", "__launch_bounds__(1024, 2)"));
  commit("start");
  compile("-Ilib a.cu");
  ok("sed -i s/blur_v1/sharpen/ a.cu && sed -i s/10/60/ lib/size.h && git -C lib commit -qam grow");
  commit("bump");
  compile("-Ilib a.cu");
  const json finding = ask("bisect sharpen --metric spills")["findings"].at(0);
  EXPECT_EQ(finding["before"]["name"], "blur_v1");
  EXPECT_THAT(each(finding["hunks"], "file"), ElementsAre("lib/size.h"));
}

TEST_F(Bisect, AToolkitUpgradeBlamesNoCommit) {
  const std::string older = extra_nvcc("cuda-12.0");
  REGBLAME_NEEDS(!older.empty(), "CUDA 12.0");
  const std::string source = "__global__ void k(double* p) { p[0] = pow(sin(p[1]), erfinv(p[2])); }\n";
  write("a.cu", source);
  commit("start");
  // Whichever way round makes the metric rise.
  Strings compilers{older, "nvcc"};
  const auto count = [&](const std::string& nvcc) {
    return usage_in_report(ok(nvcc + " -arch=sm_80 -Xptxas -v -cubin a.cu 2>&1")).begin()->second[0];
  };
  if (count(compilers[0]) > count(compilers[1])) std::swap(compilers[0], compilers[1]);
  ok("regblame-launch " + compilers[0] + " -arch=sm_80 -c a.cu");
  commit("innocent");
  ok("regblame-launch " + compilers[1] + " -arch=sm_80 -c a.cu");
  json finding = ask("blame")["findings"].at(0);
  EXPECT_EQ(finding["cause"], "toolchain");
  EXPECT_THAT(finding["candidates"], IsEmpty());
  EXPECT_THAT(ok("regblame blame"), HasSubstr("nvcc 12.0."));

  ok("rm -r .git/regblame && regblame-launch " + compilers[0] + " -arch=sm_80 -c a.cu");
  write("a.cu", "// a remark\n" + source);
  commit("innocent too");
  ok("regblame-launch " + compilers[1] + " -arch=sm_80 -c a.cu");
  EXPECT_EQ(ask("blame")["findings"].at(0)["cause"], "mixed");
  finding = ask("bisect k")["findings"].at(0);
  EXPECT_EQ(finding["cause"], "toolchain");
  EXPECT_EQ(finding["commit"], nullptr);
}

}  // namespace
}  // namespace regblame::test
