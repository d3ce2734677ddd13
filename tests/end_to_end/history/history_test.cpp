// History is keyed by content. One test for each rule of docs/internals.md.

#include "tests/support/sandbox.hpp"

namespace regblame::test {
namespace {

class History : public Sandbox {
 protected:
  History() { simulate_nvcc(); }

  /// A plain Makefile, with no -MD.
  void write_makefile(const std::string& flags = "", const std::string& objects = "a.o") {
    write("Makefile", "all: " + objects + "\n%.o: %.cu Makefile $(wildcard *.h)\n\tregblame-launch nvcc -arch=sm_80 " +
                          flags + " -c $< -o $@\n");
  }
  json only_finding(const std::string& arguments = "") {
    const json findings = ask("blame " + arguments)["findings"];
    if (findings.size() != 1) throw std::runtime_error("not one finding: " + findings.dump(1));
    return findings[0];
  }
};

TEST_F(History, CommitMadeAfterTheBuildOwnsItsMetrics) {
  use_real_nvcc();
  write("a.cu", kernel("k", 10));
  write_makefile();
  const std::string parent = commit("small");
  ok("make");
  const std::int64_t small = bare_registers("a.cu");
  write("a.cu", kernel("k", 40));
  ok("make");
  const std::int64_t large = bare_registers("a.cu");
  ASSERT_GT(large, small);
  EXPECT_EQ(registers("k", "HEAD"), small);
  EXPECT_EQ(only_finding()["commit"], nullptr);
  EXPECT_EQ(only_finding()["uncommitted"], true);
  EXPECT_EQ(ask("diff")["changes"].at(0)["after"]["registers"], large);

  const std::string child = commit("large");
  EXPECT_EQ(registers("k", child), large);
  EXPECT_EQ(registers("k", parent), small);
  EXPECT_EQ(only_finding()["commit"], child);
  EXPECT_THAT(each(ask("log k")["series"].at(0)["points"], "commit"), ElementsAre(parent, child));
  EXPECT_THAT(each(ask("log k HEAD~..")["series"].at(0)["points"], "commit"), ElementsAre(child));
  EXPECT_THAT(ask("diff")["changes"], IsEmpty());
}

TEST_F(History, AHeaderIsBlamedWhileOtherFilesCarryForwardThroughRebaseAndSquash) {
  write("size.h", "#define SIZE 10\n");
  write("a.cu", "#include \"size.h\"\n" + kernel("k", "SIZE"));
  write("b.cu", kernel("other", 12));
  commit("start");
  compile("a.cu b.cu");
  ok("git checkout -qb topic");
  write("size.h", "#define SIZE 40\n");
  const std::string header = commit("widen");
  compile("a.cu");
  write("README", "words");
  commit("document");
  EXPECT_EQ(only_finding()["commit"], header);
  EXPECT_THAT(only_finding()["differences"]["files"], ElementsAre("size.h"));
  EXPECT_EQ(registers("other", "HEAD"), bare_registers("b.cu"));

  ok("git checkout -q main && echo news > NEWS && git add NEWS && git commit -qm news && git checkout -q topic && git "
     "rebase -q main");
  EXPECT_EQ(only_finding()["commit"], trim(ok("git rev-parse HEAD~")));
  ok("git checkout -q main && git merge -q --squash topic");
  const std::string squashed = commit("squashed");
  EXPECT_EQ(only_finding()["commit"], squashed);
  EXPECT_EQ(ask("show HEAD")["kernels"].size(), 2);
}

TEST_F(History, AGapGivesTheCommitsThatTouchTheUnit) {
  write("a.cu", kernel("k", 10));
  commit("start");
  compile("a.cu");
  write("a.cu", kernel("k", 40));
  const std::string first = commit("never built");
  EXPECT_THAT(ask("show")["kernels"], IsEmpty());
  EXPECT_THAT(each(ask("show HEAD")["unmeasured"], "source"), ElementsAre("a.cu"));
  EXPECT_THAT(ask("diff HEAD~ HEAD")["changes"], IsEmpty());
  write("README", "words");
  commit("unrelated");
  write("a.cu", kernel("k", 40) + "// a remark\n");
  const std::string second = commit("remark");
  compile("a.cu");
  EXPECT_EQ(only_finding()["commit"], nullptr);
  EXPECT_THAT(only_finding()["candidates"], ElementsAre(second, first));
}

TEST_F(History, AFileEditedDuringItsCompileIsChargedToNoCommit) {
  use_real_nvcc();
  write("a.cu", kernel("k", 10));
  write("later", kernel("k", 40));
  const std::string before = commit("before");
  // The host compiler runs several times in a compile; the last is after the device code is made.
  write("host", "#!/bin/sh\ncase \"$*\" in *cudafe1.cpp*) cat later > a.cu ;; esac\nexec g++ \"$@\"\n");
  ok("chmod +x host");
  compile("-ccbin ./host a.cu");
  ASSERT_EQ(read("a.cu"), read("later"));
  for (const std::string& revision : {before, commit("after"), std::string()}) {
    const json shown = ask("show " + revision);
    EXPECT_THAT(shown["kernels"], IsEmpty());
    EXPECT_THAT(shown["unmeasured"].at(0)["reason"], HasSubstr("changed during"));
  }
}

TEST_F(History, AFlagsCommitIsBlamedAlsoWhenItWasBuiltFirst) {
  write("a.cu", kernel("k", "SIZE"));
  write_makefile("-DSIZE=10");
  commit("start");
  ok("make");
  write_makefile("-DSIZE=40");
  EXPECT_EQ(ask("show")["kernels"].at(0)["basis"], "assumed");
  ok("make");
  EXPECT_EQ(only_finding()["uncommitted"], true);
  const std::string flags = commit("widen");
  EXPECT_EQ(only_finding()["cause"], "flags");
  EXPECT_EQ(only_finding()["commit"], flags);
  EXPECT_LT(registers("k", "HEAD~"), registers("k", "HEAD"));
}

TEST_F(History, AssumedMetricsAreAGapUntilTheSameCommandConfirmsThem) {
  write("a.cu", kernel("k", 10));
  write_makefile();
  commit("start");
  ok("make");
  ok("echo '# a remark' >> Makefile");
  const std::string remark = commit("remark");
  EXPECT_EQ(ask("show HEAD")["kernels"].at(0)["basis"], "assumed");
  write("a.cu", kernel("k", 40));
  const std::string grown = commit("grow");
  ok("make");
  EXPECT_EQ(ask("show " + remark)["kernels"].at(0)["basis"], "measured");
  EXPECT_EQ(only_finding()["commit"], grown);
}

TEST_F(History, ALocalFlagBlamesNoCommit) {
  write("a.cu", kernel("k", "SIZE"));
  commit("start");
  compile("-DSIZE=10 a.cu");
  write("a.cu", kernel("k", "SIZE") + "// innocent\n");
  commit("innocent");
  compile("-DSIZE=40 a.cu");
  EXPECT_EQ(only_finding()["cause"], "mixed");
  EXPECT_EQ(only_finding()["commit"], nullptr);
  compile("-DSIZE=10 a.cu");
  compile("-DSIZE=40 a.cu");
  EXPECT_EQ(only_finding()["cause"], "flags");
  EXPECT_THAT(only_finding()["candidates"], IsEmpty());
  EXPECT_THAT(ask("diff HEAD~ HEAD")["changes"], IsEmpty());
}

TEST_F(History, AGeneratedHeaderMakesEveryCommitBetweenTheBuildsACandidate) {
  write(".gitignore", "config.h\n");
  write("config.h", "#define SIZE 10\n");
  write("a.cu", "#include \"config.h\"\n" + kernel("k", "SIZE"));
  commit("start");
  compile("a.cu");
  const std::string one = commit("one");
  const std::string two = commit("two");
  write("config.h", "#define SIZE 40\n");
  EXPECT_THAT(each(ask("show")["unmeasured"], "source"), ElementsAre("a.cu"));
  compile("a.cu");
  EXPECT_EQ(only_finding()["cause"], "generated");
  EXPECT_EQ(only_finding()["commit"], nullptr);
  EXPECT_THAT(only_finding()["candidates"], ElementsAre(two, one));
}

TEST_F(History, AnUntrackedHeaderKeepsMetricsFromHeadUntilItIsCommitted) {
  write("a.cu", "#include \"size.h\"\n" + kernel("k", "SIZE"));
  commit("forgot the header");
  write("size.h", "#define SIZE 10\n");
  compile("a.cu");
  EXPECT_THAT(ask("show HEAD")["kernels"], IsEmpty());
  commit("add it");
  EXPECT_EQ(ask("show HEAD")["kernels"].size(), 1);
}

TEST_F(History, SystemDirectoriesLinksAndLineEndingFiltersHideNoChange) {
  use_real_nvcc();
  write(".gitattributes", "*.cu text eol=crlf\n");
  write("vendor/size.h", "#define SIZE 10\n");
  write("narrow.h", "#define MORE 0\n");
  write("wide.h", "#define MORE 30\n");
  write("a.cu", replace_all("#include <size.h>\n#include \"chosen.h\"\n" + kernel("k", "SIZE + MORE"), "\n", "\r\n"));
  ok("ln -s narrow.h chosen.h");
  commit("start");
  compile("-MMD -isystem vendor a.cu");
  EXPECT_EQ(ask("show HEAD")["kernels"].size(), 1);
  write("vendor/size.h", "#define SIZE 40\n");
  commit("vendor");
  EXPECT_THAT(ask("show HEAD")["kernels"], IsEmpty());
  ok("git revert --no-edit HEAD && ln -sf wide.h chosen.h");
  EXPECT_EQ(ask("show HEAD")["kernels"].size(), 1);
  commit("retarget");
  EXPECT_THAT(ask("show HEAD")["kernels"], IsEmpty());
}

TEST_F(History, TwoOutputsAreTwoUnitsOnlyWithDifferentFlags) {
  write("a.cu", kernel("k", "SIZE"));
  commit("start");
  compile("-DSIZE=10 a.cu -o old_name.o");
  compile("-DSIZE=10 a.cu -o small.o");
  EXPECT_EQ(ask("show")["kernels"].size(), 1);
  compile("-DSIZE=40 a.cu -o large.o");
  EXPECT_THAT(each(ask("show")["kernels"], "output"), ElementsAre("large.o", "small.o"));
  EXPECT_THAT(ask("blame")["findings"], IsEmpty());
  write("a.cu", kernel("k", "SIZE + 10"));
  compile("-DSIZE=10 a.cu -o small.o");
  EXPECT_THAT(ask("show")["unmeasured"].at(0)["reason"], HasSubstr("large.o"));
  EXPECT_THAT(each(ask("diff")["changes"], "after/output"), ElementsAre("small.o"));
}

TEST_F(History, BuildsAreKeptApartAndTheLatestIsUsed) {
  write("a.cu", kernel("k", "SIZE"));
  ok("mkdir build-a && touch build-a/CMakeCache.txt");
  compile("-DSIZE=10 a.cu -o build-a/a.o");
  ok("REGBLAME_BUILD=wide regblame-launch nvcc -arch=sm_80 -c -DSIZE=40 a.cu");
  EXPECT_EQ(ask("show")["build"], "wide");
  EXPECT_LT(registers("k", "--build build-a"), registers("k"));
  EXPECT_THAT(sh("regblame show --build nope").err, HasSubstr("wide, build-a"));
}

TEST_F(History, BlameGoesIntoAMergedSideThatIsMeasured) {
  write("a.cu", kernel("k", 10));
  commit("start");
  compile("a.cu");
  ok("git checkout -qb topic");
  write("a.cu", kernel("k", 40));
  const std::string guilty = commit("grow");
  write("a.cu", kernel("k", 40) + "// a remark\n");
  commit("remark");
  compile("a.cu");
  ok("git checkout -q main && git merge -q --no-ff topic -m merge");
  EXPECT_EQ(only_finding()["commit"], head());
  ok("git checkout -q " + guilty);
  compile("a.cu");
  ok("git checkout -q main");
  EXPECT_EQ(only_finding()["commit"], guilty);
  EXPECT_EQ(only_finding()["merged_in"], head());
}

TEST_F(History, AKernelIsFollowedThroughNewParametersAndALinkedWorktree) {
  use_real_nvcc();
  write("a.cu", "namespace {\n" + kernel("k", 10) + "}\nvoid* use() { return (void*)k; }\n");
  commit("start");
  compile("a.cu");
  ok("git worktree add -q ../elsewhere -b topic && cd ../elsewhere && sed -i 's/float\\* p)/float* p, int)/; s/n = "
     "10/n = 40/' a.cu && "
     "regblame-launch nvcc -arch=sm_80 -c a.cu && git commit -qam grow");
  EXPECT_THAT(ask("blame")["findings"], IsEmpty());
  const json finding = only_finding("-C ../elsewhere");
  EXPECT_EQ(finding["commit"], trim(ok("git rev-parse topic")));
  EXPECT_EQ(finding["match"], "parameters");
  EXPECT_EQ(finding["after"]["name"], "k");
}

TEST_F(History, ASubmoduleBelongsToTheTopProject) {
  write("../library/k.cu", kernel("k", 10));
  write("../library/Makefile", "k.o: k.cu\n\tregblame-launch nvcc -arch=sm_80 -c k.cu\n");
  ok("cd ../library && git init -q && git add . && git commit -qm start");
  ok("git submodule add -q ../library lib");
  commit("start");
  ok("make -C lib");
  write("lib/k.cu", kernel("k", 40));
  ok("make -C lib && git -C lib commit -qm grow k.cu");
  EXPECT_EQ(only_finding()["commit"], nullptr);
  const std::string bump = commit("bump");
  EXPECT_EQ(only_finding()["commit"], bump);
  EXPECT_EQ(only_finding("-C lib")["after"]["source"], "lib/k.cu");
}

TEST_F(History, NoAnswerDependsOnTheOrderInWhichUnitsWereCompiled) {
  use_stand_in();
  for (const std::string registers : {"20", "30"}) {
    for (const std::string unit : {"a", "b", "c"}) write(unit + ".cu", "k" + unit + " " + registers + "\n");
    commit("change");
  }
  const auto answers = [&](const std::string& order) {
    return ok("git clone -q . '../" + order + "' && cd '../" + order + "' && for at in main~ main; do " +
              "git checkout -q $at; for job in " + order + "; do " +
              "regblame-launch nvcc -c ${job%-*}.cu -D${job#*-} -o $job.o; done; done; " +
              "for question in show 'diff HEAD~ HEAD' 'log k' blame; do regblame $question --format csv; done");
  };
  const std::string forwards = answers("a-X b-X b-Y c-X");
  EXPECT_THAT(forwards, HasSubstr("kb"));
  EXPECT_EQ(answers("c-X b-Y b-X a-X"), forwards);
}

TEST_F(History, ARepositoryWithNoCommitYetWorksAndItsIndexIsNotTouched) {
  write("a.cu", kernel("k", 10));
  ok("git add a.cu && touch a.cu");
  const std::string index = read(".git/index");
  compile("a.cu");
  EXPECT_THAT(each(ask("diff")["changes"], "status"), ElementsAre("added"));
  EXPECT_THAT(ask("blame")["findings"], IsEmpty());
  EXPECT_EQ(read(".git/index"), index);
  commit("first");
  EXPECT_EQ(registers("k", "HEAD"), bare_registers("a.cu"));
}

TEST_F(History, WithNoGitAtAllRecordingShowAndBudgetsWork) {
  ok("rm -rf .git");
  write("src/a.cu", kernel("k", 40));
  compile("src/a.cu");
  EXPECT_EQ(registers("k", "-C src"), bare_registers("src/a.cu"));
  EXPECT_EQ(ok("ls -A"), "a.o\nsrc\n");
  write("regblame.toml", "[[budget]]\nregisters = 16\n");
  EXPECT_EQ(ask("check", 1)["violations"].size(), 1);
  EXPECT_EQ(sh("regblame-launch nvcc -arch=sm_80 -cubin src/a.cu").status, 1);
  EXPECT_THAT(sh("regblame blame").err, HasSubstr("not in a git repository"));
}

}  // namespace
}  // namespace regblame::test
