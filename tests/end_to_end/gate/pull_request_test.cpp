// A pull request in a CI job: a fresh clone with no history, a build, and one check.

#include "tests/support/sandbox.hpp"

namespace regblame::test {
namespace {

class PullRequestJob : public Sandbox {
 protected:
  PullRequestJob() {
    simulate_nvcc();
    write("a.cu", "#include \"size.h\"\n" + kernel("k", "SIZE + 0"));
    write(".gitignore", "build\n");
    write("b.cu", kernel("other", 4));
    write("size.h.in", "#define SIZE 40\n");
    write("build.sh",
          "set -e\necho >>\"$TMPDIR/builds\"\nmkdir -p build && cp size.h.in build/size.h\nfor source in a b; do\n"
          "  regblame-launch nvcc -arch=sm_80 -Ibuild -cubin $source.cu -o build/$source.cubin\ndone\n");
    ok("sed -i '/^__global__/s/void/void __launch_bounds__(512)/' a.cu");
    commit("the root commit is the base");
  }

  struct Job {
    int status = 0;
    std::size_t builds = 0;  ///< that check ran
    std::string output;
  };

  Job job_for(const std::string& change, const std::string& first = "true") {
    ok("rm -rf ../job && git clone -q . ../job && cd ../job && git checkout -qb request && " + change +
       " && git add -A && git commit -qm request && regblame clean-build 'sh build.sh' && " + first +
       " && : >\"$TMPDIR/builds\"");
    const system::Outcome outcome = sh("regblame -C ../job check --base origin/main --command 'sh build.sh' 2>&1");
    return {outcome.status, read("../tmp/builds").size(), outcome.out};
  }

  void expect(const std::string& change, int status, std::size_t builds) {
    const Job job = job_for(change);
    EXPECT_EQ(job.status, status) << change << "\n" << job.output;
    EXPECT_EQ(job.builds, builds) << change << "\n" << job.output;
  }
};

TEST_F(PullRequestJob, AHarmlessOnePassesAndOnlyTheBaseIsBuilt) {
  expect("echo words > README.md", 0, 1);
  expect("echo 'echo done' >> build.sh", 0, 1);
  expect("echo '// a remark' >> a.cu", 0, 1);
}

TEST_F(PullRequestJob, OneThatAddsSpillsThroughAFileThatNoUnitReadsFails) {
  write("docs/more.txt", "0\n");
  write("small.h", "#define LESS 100\n");
  write("a.cu", "#if __has_include(\"small.h\")\n#include \"small.h\"\n#else\n#define LESS 0\n#endif\n" +
                    kernel("k", "140 + MORE - LESS", "__launch_bounds__(512)"));
  ok("sed -i 's|-cubin|-cubin -DMORE=$(cat docs/more.txt)|' build.sh");
  commit("sizes from elsewhere");
  expect("echo 100 > docs/more.txt", 1, 1);
  expect("git rm -q small.h", 1, 1);
}

TEST_F(PullRequestJob, ASourceThatItAddsIsBuiltBeforeItPasses) {
  ok("sed -i 's/in a b;/in $(basename -s .cu *.cu);/' build.sh");
  commit("every source");
  ok("sh build.sh");
  write("c.cu", spilling_kernel("late", 64));
  EXPECT_EQ(sh("regblame check --base HEAD").status, 2);
  EXPECT_EQ(sh("regblame check --base HEAD --command 'sh build.sh'").status, 1);
}

TEST_F(PullRequestJob, ACommandThatMakesTwoBuildsIsNotJudgedByOne) {
  const system::Outcome outcome =
      sh("regblame check --command 'for n in 1 2; do REGBLAME_BUILD=tree$n sh build.sh; done'");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("several builds (tree1, tree2)"));
}

TEST_F(PullRequestJob, AHeaderThatHidAnotherKeepsItsMetricsInEarlierCommits) {
  use_real_nvcc();
  write("first/tile.h", "#define TILE 8\n");
  write("second/tile.h", "#define TILE 60\n");
  write("a.cu", "#include <tile.h>\n" + kernel("k", "TILE"));
  const std::string start = commit("two headers");
  const std::int64_t with_first = bare_registers("-Ifirst -Isecond a.cu");
  write("README.md", "words");
  commit("a document");
  compile("-Ifirst -Isecond -c a.cu");
  ok("git rm -q first/tile.h");
  commit("one header");
  compile("-Ifirst -Isecond -c a.cu");
  EXPECT_EQ(registers("k", start), with_first);
  EXPECT_GT(registers("k"), with_first);
  EXPECT_EQ(ask("bisect k")["findings"].at(0)["commit"], head());
}

TEST_F(PullRequestJob, OneThatAddsSpillsByCodeByAFlagInAScriptOrByATemplateFails) {
  use_real_nvcc();
  expect("sed -i 's/SIZE + 0/SIZE + 100/' a.cu", 1, 1);
  expect("sed -i 's/-cubin/-cubin -Xptxas=-maxrregcount=32,--override-directive-values/' build.sh", 1, 1);
  expect("sed -i s/40/160/ size.h.in", 1, 1);
}

TEST_F(PullRequestJob, OneThatRenamesOrDropsASourceIsDecided) {
  expect("git mv a.cu c.cu && sed -i 's/in a b/in c b/' build.sh && sed -i 's/SIZE + 0/SIZE + 100/' c.cu", 1, 1);
  EXPECT_EQ(job_for("sed -i 's/in a b/in a/' build.sh").status, 0);
}

TEST_F(PullRequestJob, WithTheBasesMetricsPulledNothingIsBuilt) {
  ok("regblame clean-build 'sh build.sh' && regblame push .");
  const Job job = job_for("sed -i s/40/160/ size.h.in", "regblame pull");
  EXPECT_EQ(job.status, 1) << job.output;
  EXPECT_EQ(job.builds, 0);
}

TEST_F(PullRequestJob, WithNoCommandItCannotTellAndSaysWhatSettlesIt) {
  job_for("echo words > README.md");
  ok("cd ../job && sed -i 's/-cubin/-cubin -use_fast_math/' build.sh");
  EXPECT_THAT(ask("-C ../job check", 2)["advice"], ElementsAre(HasSubstr("regblame check --command BUILD")));
  EXPECT_EQ(ask("-C ../job check --base origin/main --command 'sh build.sh'")["passed"], true);
}

TEST_F(PullRequestJob, ACommandThatFailsGivesNoPassAndOneThatTheChangeEditsIsMentioned) {
  write("job.yml", "BUILD: FLAGS= sh build.sh\n");
  ok("sed -i 's/-cubin/-cubin $FLAGS/' build.sh");
  commit("take flags");
  write("job.yml", "BUILD: FLAGS=-use_fast_math sh build.sh\n");
  commit("request");
  ok("FLAGS=-use_fast_math sh build.sh");
  EXPECT_THAT(ask("check --base HEAD~ --command 'echo error: no >&2; false'", 2)["doubts"],
              Contains(HasSubstr("error: no")));
  EXPECT_THAT(ask("check --base HEAD~ --command true", 2)["doubts"], Contains(HasSubstr("compiled nothing")));
  EXPECT_THAT(ask("check --base HEAD~ --command 'FLAGS=-use_fast_math sh build.sh'")["notes"],
              ElementsAre(HasSubstr("edits the command in job.yml")));
}

TEST_F(PullRequestJob, ADeliberateLossIsAcceptedAndNoFurtherOne) {
  const Job job = job_for("sed -i s/40/70/ size.h.in");
  EXPECT_EQ(job.status, 1);
  EXPECT_THAT(job.output, HasSubstr(": regblame accept --base origin/main --command 'sh build.sh'\n"));
  ok("cd ../job && regblame accept --base origin/main --command 'sh build.sh' && regblame check --base origin/main && "
     "regblame accept && regblame check --base origin/main");
  EXPECT_EQ(sh("cd ../job && sed -i s/70/160/ size.h.in && sh build.sh && regblame check --base origin/main").status,
            1);
}

}  // namespace
}  // namespace regblame::test
