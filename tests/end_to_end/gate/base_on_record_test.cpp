// check --base with no command: what was recorded here, and the few compiles that the base lacks.

#include "tests/support/pull_request.hpp"

namespace regblame::test {
namespace {

class BaseOnRecord : public PullRequest {
 protected:
  BaseOnRecord() {
    write("a.cu", "kernel a 100 X\n");
    write("b.cu", "kernel b 20\n");
    write("build.sh", "for source in *.cu; do regblame-launch nvcc -Ibuild -c $source $LOCAL || exit; done\n");
  }

  void build(const std::string& variables = "") { ok(variables + " sh build.sh && rm ../compiles"); }
};

TEST_F(BaseOnRecord, AChangedUnitOfTheBaseIsCompiledOnceAndTheAssumptionIsStated) {
  branch();
  write("a.cu", "kernel a 110\n");
  write("README.md", "words");
  build();
  const json first = ask("check --base main", 1);
  EXPECT_THAT(each(first["violations"], "limit"), ElementsAre(0));
  EXPECT_EQ(first["compiles"], 1);
  EXPECT_THAT(compiled(), ElementsAre("a.cu"));
  EXPECT_THAT(sh("regblame check --base main").out, HasSubstr("assumed: " + first["assumption"].get<std::string>()));
  EXPECT_THAT(compiled(), IsEmpty());
}

TEST_F(BaseOnRecord, StrictRefusesTheAssumptionButNotABaseThatWasBuilt) {
  write("regblame.toml", "[[budget]]\nstrict = true\n");
  branch();
  write("a.cu", "kernel a 99\n");
  commit("change");
  build();
  EXPECT_THAT(why_it_cannot_tell(), testing::AllOf(HasSubstr("'strict'"), HasSubstr("--command BUILD")));
  ok("git checkout -q main && sh build.sh && git checkout -q topic && sh build.sh");
  EXPECT_EQ(ask("check --base main")["assumption"], nullptr);
}

TEST_F(BaseOnRecord, AnyFileButCodeAndDocumentsNeedsEachSidesOwnBuild) {
  branch();
  for (const std::string path : {"README.md", "docs/notes.txt", "host.cpp", "unread.h", "regblame.lock"}) {
    write(path, "\n");
    commit("inert");
    build();
    EXPECT_EQ(ask("check --base main")["compiles"], 0) << path;
  }
  for (const std::string path : {"Makefile", "ci.yml", "config.h.in", "make.inc", "flags.txt", "configure"}) {
    write("unbuilt.py", path);
    commit("a base that nobody built");
    write(path, "changed");
    commit("change");
    EXPECT_EQ(sh("regblame check --base HEAD~").status, 2) << path;
    build();
    EXPECT_THAT(ask("check --base HEAD~", 2)["unmeasured_in_base"], Not(IsEmpty())) << path;
  }
}

TEST_F(BaseOnRecord, AChangeOfFlagsIsJudgedOnceBothSidesAreBuilt) {
  branch();
  build();
  ok("sed -i 's/ -c / -DX=5 -c /' build.sh");
  commit("a flag");
  EXPECT_THAT(why_it_cannot_tell(), HasSubstr("cannot judge a.cu"));
  build();
  EXPECT_THAT(violations("", 1), ElementsAre("error spill_bytes"));
}

TEST_F(BaseOnRecord, ABaseThatWasAlsoBuiltWithTheNewFlagByHandGivesNoPass) {
  branch();
  build();
  build("LOCAL=-DX=5");
  ok("sed -i 's/ -c / -DX=5 -c /' build.sh");
  commit("a flag");
  build();
  EXPECT_THAT(why_it_cannot_tell(), HasSubstr("built in several ways"));
}

TEST_F(BaseOnRecord, ALocalFlagInTheBaseHidesNoLoss) {
  branch();
  build("LOCAL=-DX=50");
  write("a.cu", "kernel a 110 X\n");
  build();
  EXPECT_THAT(violations("", 1), ElementsAre("error spill_bytes"));
}

TEST_F(BaseOnRecord, WhereTheRecordShowsThatAHeaderSetsAFlagTheAssumptionIsNotMade) {
  write("tuning.h", "0");
  ok("sed -i 's/ -c / -DX=$(cat tuning.h) -c /' build.sh");
  branch();
  build();
  write("tuning.h", "9");
  build();
  EXPECT_THAT(why_it_cannot_tell(), HasSubstr("other flags (-DX=0 -DX=9)"));
}

TEST_F(BaseOnRecord, ACompileOfUncommittedWorkIsNotTakenForTheBasesOwnBuild) {
  write("tuning.h", "0");
  ok("sed -i 's/ -c / -DX=$(cat tuning.h) -c /' build.sh");
  write("regblame.toml", "[[budget]]\nstrict = true\n");
  branch();
  write("tuning.h", "9");
  build();
  commit("larger tiles");
  build();
  EXPECT_THAT(why_it_cannot_tell(), HasSubstr("'strict'"));
}

TEST_F(BaseOnRecord, AHeaderThatHidAnotherOrWasProbedForIsSeenToGo) {
  write("size.h", "#define X 0\n");
  write("other/size.h", "#define X 9\n");
  write("small.h", "\n");
  write("a.cu", "#include \"size.h\"\nkernel a 100 X\n");
  write("b.cu", "#define Y 9\n#if __has_include(\"small.h\") Y 0\nkernel b 100 Y\n");
  ok("sed -i 's/-Ibuild/-Iother/' build.sh");
  branch();
  ok("git rm -q size.h small.h");
  commit("no small sizes");
  build();
  EXPECT_THAT(violations("", 1), ElementsAre("error spill_bytes", "error spill_bytes"));
}

TEST_F(BaseOnRecord, ANewHeaderThatHidesAnotherNeedsTheHeadCompiledAgain) {
  write("other/size.h", "#define X 0\n");
  write("a.cu", "#include \"size.h\"\nkernel a 100 X\n");
  ok("sed -i 's/-Ibuild/-Iother/' build.sh");
  branch();
  build();
  write("size.h", "#define X 9\n");
  commit("hide it");
  EXPECT_THAT(why_it_cannot_tell(), HasSubstr("has size.h"));
  EXPECT_THAT(violations("--command 'sh build.sh'", 1), ElementsAre("error spill_bytes"));
  EXPECT_NE(sh("regblame check --base main").status, 0);
}

TEST_F(BaseOnRecord, AGeneratedInputNeedsEachSideBuiltFromItsOwnCode) {
  write("generator.cpp", "#define X 0\n");
  write("a.cu", "#include \"table.h\"\nkernel a 100 X\n");
  ok("sed -i '1i mkdir -p build; cp generator.cpp build/table.h' build.sh");
  branch();
  write("generator.cpp", "#define X 9\n");
  build();
  EXPECT_THAT(why_it_cannot_tell(), HasSubstr("never built from the base's own files"));
  ok("git stash -q && sh build.sh && git stash pop -q");
  EXPECT_THAT(why_it_cannot_tell(), HasSubstr("cannot judge a.cu"));
  build();
  EXPECT_THAT(violations("", 1), ElementsAre("error spill_bytes"));
}

TEST_F(BaseOnRecord, AUnitWithAGeneratedHeaderThatABuildLeftAloneHoldsNothingUp) {
  write("build/table.h", "#define X 0\n");
  write("a.cu", "#include \"table.h\"\nkernel a 100 X\n");
  commit("start");
  build();
  write("host.cpp", "\n");
  branch();
  write("b.cu", "kernel b 21\n");
  ok("regblame-launch nvcc -Ibuild -c b.cu");
  EXPECT_THAT(violations("", 0), IsEmpty());
}

TEST_F(BaseOnRecord, AGeneratedSourceIsNotMeasuredOnceItsOriginalChanges) {
  write("build.sh", "mkdir -p build; cp a.cu build/op.cu; regblame-launch nvcc -c build/op.cu\n");
  write("regblame.toml", "[[budget]]\nspill_bytes = 0\n");
  branch();
  build();
  write("a.cu", "kernel a 110\n");
  EXPECT_THAT(ask("check", 2)["doubts"], ElementsAre(HasSubstr("since a.cu changed")));
  commit("grow");
  EXPECT_THAT(each(ask("show HEAD")["kernels"], "basis"), ElementsAre("assumed"));
  EXPECT_EQ(sh("regblame check HEAD").status, 2);
  EXPECT_EQ(sh("regblame check HEAD --command 'sh build.sh'").status, 1);
}

TEST_F(BaseOnRecord, ASourceThatWasNeverCompiledOrWhoseCompileWasKilledGivesNoPass) {
  branch();
  build();
  write("c.cu", "kernel c 150\n");
  commit("add");
  ok("sh -c 'regblame-launch nvcc -Ibuild -c a.cu'");
  for (const char* state : {"", "HEAD"}) EXPECT_THAT(why_it_cannot_tell(state), HasSubstr("c.cu"));
  sh("STAND_IN_KILL=c.cu sh build.sh");
  EXPECT_THAT(why_it_cannot_tell(), HasSubstr("killed"));
  EXPECT_THAT(each(ask("check", 2)["unmeasured"], "source"), ElementsAre("c.cu"));
}

TEST_F(BaseOnRecord, AKernelIsNewOnlyIfNoUnmeasuredSourceMayHaveHadIt) {
  branch();
  ok("git rm -q b.cu");
  build();
  EXPECT_EQ(sh("regblame check --base main").status, 0);
  write("c.cu", "kernel b 90\n");
  build();
  EXPECT_THAT(each(ask("check --base main", 2)["unmeasured_in_base"], "source"), ElementsAre("b.cu"));
}

TEST_F(BaseOnRecord, ASourceThatTheBaseHasAndNeverBuiltIsNotNew) {
  commit("first");
  build();
  write("c.cu", "kernel c 100\n");
  branch();
  ok("echo '# a remark' >> build.sh");
  build();
  EXPECT_THAT(each(ask("check --base main", 2)["unmeasured_in_base"], "source"), ElementsAre("c.cu"));
}

TEST_F(BaseOnRecord, AnAcceptanceCoversItsOwnChangeAndNoLaterOne) {
  const auto change = [&](const std::string& registers) {
    write("a.cu", "kernel a " + registers + "\n");
    commit("change");
    build();
  };
  branch();
  change("120");
  ok("regblame accept --base main && regblame check --base main");
  change("100");
  ok("git branch -f main");
  for (const char* again : {"115", "120"}) {
    change(again);
    EXPECT_THAT(violations("", 1), ElementsAre("error spill_bytes")) << again;
  }
  ok("regblame accept --base main && regblame check --base main && regblame accept && regblame check --base main");
}

TEST_F(BaseOnRecord, ABudgetsAllowanceDoesNotLetAFixedSpillComeBack) {
  write("a.cu", "kernel a 120\n");
  build();
  ok("regblame init");
  write("a.cu", "kernel a 100\n");
  branch();
  write("a.cu", "kernel a 120\n");
  build();
  EXPECT_THAT(violations("", 1), ElementsAre("error spill_bytes"));
  ok("regblame accept --base main && regblame check --base main");
}

TEST_F(BaseOnRecord, WithBudgetsOffEveryFormatSaysThatNothingWasJudged) {
  branch();
  write("a.cu", "kernel a 120\n");
  build();
  environment_["REGBLAME_BUDGET"] = "off";
  for (const std::string format : {"text", "json", "csv", "markdown", "sarif"})
    EXPECT_THAT(ok("regblame check --base main --format " + format + " 2>&1"), HasSubstr("nothing was judged"))
        << format;
}

}  // namespace
}  // namespace regblame::test
