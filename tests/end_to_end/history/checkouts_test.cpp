// Worktrees, imports, throw-away directories and architectures: whose metrics are whose.

#include "tests/support/sandbox.hpp"

namespace regblame::test {
namespace {

class Checkouts : public Sandbox {
 protected:
  Checkouts() {
    simulate_nvcc();
    write("a.cu", kernel("k", "SIZE"));
    commit("start");
  }
  static std::string cubin(const std::string& flags) { return "regblame-launch nvcc -cubin a.cu " + flags; }
};

TEST_F(Checkouts, CheckJudgesWhatWasBuiltHere) {
  ok("git worktree add -q ../other && git clone -q . ../job && " + cubin("-arch=sm_80 -DSIZE=60"));
  ok("cd ../other && " + cubin("-arch=sm_80 -DSIZE=4"));
  ok("(cd ../job && " + cubin("-arch=sm_90 -DSIZE=4") + " && regblame export -) | regblame import -");
  EXPECT_EQ(registers("k"), bare_registers("-DSIZE=60 a.cu"));
  environment_["REGBLAME_MAX_REGISTERS"] = "40";
  EXPECT_EQ(sh("regblame check").status, 1);
  EXPECT_EQ(sh("regblame -C ../other check").status, 0);
}

TEST_F(Checkouts, AnUntouchedWorktreesGateDoesNotFailOnAnothersMetrics) {
  use_real_nvcc();
  write("CMakeLists.txt", "cmake_minimum_required(VERSION 3.25)\nproject(p CUDA)\nadd_library(a OBJECT a.cu)\n");
  write("regblame.toml", "[[budget]]\nregisters = 40\n");
  commit("build");
  const std::string configure =
      "cmake -B build -G Ninja -DCMAKE_CUDA_ARCHITECTURES=80 \"-DCMAKE_PROJECT_INCLUDE=$(regblame --cmake-include)\" ";
  ok("git worktree add -q ../other && " + configure + "-DCMAKE_CUDA_FLAGS=-DSIZE=4 && cmake --build build");
  EXPECT_NE(sh("cd ../other && " + configure + "-DCMAKE_CUDA_FLAGS=-DSIZE=60 && cmake --build build").status, 0);
  // The gate also confirms the metrics under a changed script, with no recompile.
  ok("echo 1 > plot.py && git add plot.py && cmake --build build && regblame check --base HEAD");
}

TEST_F(Checkouts, ThrowAwayDirectoriesAreOneHistory) {
  for (const std::string pattern : {"\"$TMPDIR/tmpXXXXXXXX.build-temp\"", "build.XXXXXXXX"}) {
    ok("rm -rf .git/regblame");
    std::string last;
    for (const std::string size : {"10", "40"}) {
      write("setup.py", "flags = ['-DSIZE=" + size + "']\n");
      last = commit("size");
      ok("folder=$(mktemp -d " + pattern + ") && touch \"$folder/build.ninja\" && " +
         cubin("-arch=sm_80 -DSIZE=" + size + " -o \"$folder/a.cubin\"") + " && rm -r \"$folder\"");
    }
    EXPECT_EQ(ask("blame")["findings"].at(0)["commit"], last) << pattern;
    EXPECT_EQ(ask("diff HEAD~ HEAD")["changes"].size(), 1);
  }
}

TEST_F(Checkouts, EachArchitectureKeepsItsMetricsAndItsHistory) {
  ok(cubin("-arch=sm_80 -DSIZE=10") + " && " + cubin("-arch=sm_90 -DSIZE=10"));
  EXPECT_THAT(each(ask("show HEAD")["kernels"], "arch"), UnorderedElementsAre("sm_80", "sm_90"));
  EXPECT_THAT(each(ask("show")["kernels"], "arch"), ElementsAre("sm_90"));
  EXPECT_EQ(registers("k", "--arch 80"), bare_registers("-DSIZE=10 a.cu"));
  ok("echo '// a remark' >> a.cu && git commit -qam remark && " + cubin("-arch=sm_90 -DSIZE=10"));
  write("a.cu", kernel("k", "SIZE + 30"));
  commit("grow");
  ok(cubin("-arch=sm_80 -DSIZE=10"));
  EXPECT_THAT(each(ask("blame")["findings"], "after/arch"), ElementsAre("sm_80"));
}

TEST_F(Checkouts, TwoOutputsOfOneNameOutsideTheProjectAreTwo) {
  ok("mkdir ../one ../two && " + cubin("-arch=sm_80 -DSIZE=60 -o ../one/a.cubin") + " && " +
     cubin("-arch=sm_80 -DSIZE=4 -o ../two/a.cubin"));
  EXPECT_EQ(ask("show")["kernels"].size(), 2);
}

TEST_F(Checkouts, AClonedDependencyBelongsToTheProjectFromWhereverItIsCompiled) {
  write("regblame.toml", "[[budget]]\nregisters = 40\n");
  write("deps/library/a.cu", kernel("k", 60));
  ok("git init -q deps/library && mkdir build");
  EXPECT_EQ(sh("cd build && regblame-launch nvcc -arch=sm_80 -cubin ../deps/library/a.cu").status, 1);
  EXPECT_EQ(sh("cd deps/library && " + cubin("-arch=sm_80")).status, 1);
}

TEST_F(Checkouts, LogPutsAStepOnTheCommitThatBlameNamesOrOnNone) {
  ok(cubin("-arch=sm_80 -DSIZE=10") + " && git checkout -qb topic");
  write("a.cu", kernel("k", "SIZE + 20"));
  const std::string guilty = commit("grow");
  ok(cubin("-arch=sm_80 -DSIZE=10") + " && git checkout -q main && git merge -q --no-ff topic -m merge");
  const json point = ask("log k")["series"].at(0)["points"].at(1);
  EXPECT_EQ(point["commit"], guilty);
  EXPECT_EQ(point["merged_in"], head());

  write("Makefile", "# a remark\n");
  const std::string innocent = commit("remark");
  ok(cubin("-arch=sm_80 -DSIZE=40"));
  EXPECT_EQ(ask("blame")["findings"].at(0)["local_setting"], true);
  EXPECT_THAT(ok("regblame log k"),
              testing::AllOf(HasSubstr("a local flag"), Not(HasSubstr("\n" + innocent.substr(0, 7)))));
}

TEST_F(Checkouts, BisectKeepsToTheHeadThatItBeganOn) {
  use_real_nvcc();
  write("a.cu", kernel("k", 10));
  commit("small");
  write("../host",
        "#!/bin/sh\n[ -z \"$MEANWHILE\" ] || (cd \"$MEANWHILE\" && git stash -q && git checkout -q other) >/dev/null "
        "2>&1\nexec g++ \"$@\"\n");
  ok("chmod +x ../host && " + cubin("-arch=sm_80 -ccbin ../host") + " && git checkout -qb other");
  write("a.cu", kernel("k", 50));
  commit("elsewhere");
  ok("git checkout -q main");
  write("a.cu", kernel("k", 40));
  ok(cubin("-arch=sm_80 -ccbin ../host"));
  environment_["MEANWHILE"] = project_;
  const json finding = ask("bisect k")["findings"].at(0);
  EXPECT_EQ(ok("git branch --show-current"), "other\n");
  EXPECT_EQ(finding["uncommitted"], true);
  EXPECT_THAT(finding["candidates"], IsEmpty());
}

}  // namespace
}  // namespace regblame::test
