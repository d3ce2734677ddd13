// check --command: each side from a clean build, whatever the build system.

#include "tests/support/pull_request.hpp"

namespace regblame::test {
namespace {

class BaseByCommand : public PullRequest {
 protected:
  BaseByCommand() {
    write("a.cu", "kernel a 100 X\n");
    write_makefile("nvcc");
  }

  void write_makefile(const std::string& compiler, const std::string& first = "true") {
    write("Makefile", "all:\n\t" + first + "\n\tfor source in *.cu; do " + compiler + " -c $$source || exit; done\n");
  }
};

TEST_F(BaseByCommand, AFlagThatTheBuildReadsFromAHeaderCountsAlsoInBackfill) {
  write("tuning.h", "0");
  write("Makefile", "CONFIG = tuning.h\na.o: a.cu\n\tregblame-launch nvcc -DX=$(shell cat $(CONFIG)) -c a.cu\n");
  branch();
  write("tuning.h", "9");
  commit("larger tiles");
  ok("make && regblame backfill HEAD --command make");
  EXPECT_THAT(each(ask("show main")["kernels"], "spill_store_bytes"), ElementsAre(0));
  compiled();
  EXPECT_THAT(violations("--command make", 1), ElementsAre("error spill_bytes"));
  EXPECT_THAT(compiled(), IsEmpty());
}

TEST_F(BaseByCommand, ASideIsBuiltAgainForAnotherCommandVariableOrToolchain) {
  write_makefile("nvcc -DX=$${SIZE:-0}");
  branch();
  write("a.cu", "kernel a 100 X X\n");
  const auto compiles = [&](const std::string& command, int status) {
    return ask("check --base main --command " + command, status)["compiles"];
  };
  EXPECT_EQ(compiles("make", 0), 2);
  commit("the same files");
  EXPECT_EQ(compiles("make", 0), 0);
  EXPECT_EQ(compiles("'make -s'", 0), 2);
  environment_["SIZE"] = "5";
  EXPECT_EQ(compiles("make", 1), 2);
  ok("cp " + newer_nvcc(0) + " ../stand-in/nvcc");
  EXPECT_EQ(compiles("make", 1), 2);
}

TEST_F(BaseByCommand, ACleanBuildInPlaceCountsOnlyInAFreshCheckout) {
  branch();
  ok("regblame clean-build make");
  write("a.cu", "kernel a 110\n");
  commit("grow");
  EXPECT_THAT(ok("regblame clean-build make 2>&1"), HasSubstr("not fresh"));
  EXPECT_EQ(ask("check --base main --command make", 1)["compiles"], 1);
}

TEST_F(BaseByCommand, ABuildThatIsOnRecordKeepsTheLaunchSizesOfItsGeneratedHeaders) {
  write("a.cu", "#include \"block.h\"\nkernel _Z1av 72\n;__global__ void a() {}\nvoid run() { a<<<1, BLOCK>>>(); }\n");
  write("block.h.in", "#define BLOCK 256\n");
  write_makefile("nvcc -Ibuild", "mkdir build && cp block.h.in build/block.h");
  branch();
  write("block.h.in", "#define BLOCK 1024\n");
  EXPECT_THAT(violations("--command make", 1), ElementsAre("error threads"));
  compiled();
  ok("regblame daemon stop");
  EXPECT_THAT(violations("--command make", 1), ElementsAre("error threads"));
  EXPECT_THAT(compiled(), IsEmpty());
}

TEST_F(BaseByCommand, ANewToolkitAloneWarnsAndExcusesNoEdit) {
  write("b.cu", "kernel b 100\n");
  branch();
  write_makefile("regblame-launch " + newer_nvcc(2));
  EXPECT_THAT(violations("--command make", 0), ElementsAre("warn spill_bytes", "warn spill_bytes"));
  write("a.cu", "// a comment\nkernel a 100\n");
  write("b.cu", "kernel b 110\n");
  const json found = ask("check --base main --command make", 1)["violations"];
  EXPECT_THAT(each(found, "level"), ElementsAre("error", "warn"));
  EXPECT_THAT(each(found, "kernel/name"), ElementsAre("b", "a"));
}

TEST_F(BaseByCommand, ACompileThatIsKilledOrFailsGivesNoPassThoughTheBuildHidesIt) {
  write("Makefile", "all:\n\t-for source in *.cu; do nvcc -c $$source; done\n");
  branch();
  write("z.cu", "kernel z 150\n");
  environment_["STAND_IN_KILL"] = "z.cu";
  EXPECT_THAT(why_it_cannot_tell("--command make"), HasSubstr("z.cu: its last compile was killed"));
  environment_.erase("STAND_IN_KILL");
  EXPECT_THAT(violations("--command make", 1), ElementsAre("error spill_bytes"));
  write("z.cu", "#include \"gone.h\"\n");
  EXPECT_THAT(why_it_cannot_tell("--command make"), HasSubstr("z.cu: its last compile failed"));
}

TEST_F(BaseByCommand, APathToTheCheckoutInTheCommandOrAVariableLeadsToEachSide) {
  write("include/n.h", "#define X 0\n");
  write("a.cu", "#include \"n.h\"\nkernel a 100 X\n");
  branch();
  write("include/n.h", "#define X 9\n");
  environment_["WORKSPACE"] = project_;
  environment_["CPATH"] = project_ / "include";
  EXPECT_THAT(violations("--command 'make -C \"$WORKSPACE\"'", 1), ElementsAre("error spill_bytes"));
  EXPECT_THAT(violations("--command \"make -C '$PWD'\"", 1), ElementsAre("error spill_bytes"));
  EXPECT_FALSE(exists("a.o"));
}

TEST_F(BaseByCommand, ABuildThatReadsTheUsersCheckoutIsNoBuildOfThatSide) {
  write("include/n.h", "#define X 0\n");
  write("a.cu", "#include \"n.h\"\nkernel a 100 X\n");
  write_makefile("nvcc '-I" + project_.string() + "/include'");
  branch();
  write("include/n.h", "#define X 9\n");
  EXPECT_THAT(why_it_cannot_tell("--command make"), HasSubstr("include/n.h from your checkout"));
  EXPECT_THAT(ask("show main")["kernels"], IsEmpty());
}

TEST_F(BaseByCommand, NoGitCommandOfTheBuildReachesTheUsersRepository) {
  ok("git init -q ../lib && cd ../lib && echo '#define X 0' >n.h && git add n.h && git commit -qm one");
  ok("git submodule -q add ../lib lib && git add -A && git commit -qm start && git tag -a v1 -m v1");
  write("a.cu", "#include \"lib/n.h\"\nkernel a 100 X\n");
  write_makefile(
      "nvcc",
      "git submodule sync && git submodule update --init && git describe && git config a.b c && git tag -d v1 && "
      "git -C lib config a.b c && git -C lib checkout -qb made && git branch -f main && git gc -q --prune=now");
  branch();
  write("lib/n.h", "#define X 9\n");
  ok("touch -d 2001-01-01 Makefile");
  const std::string listing = "find .git -path .git/regblame -prune -o -type f -print0 | sort -z | xargs -0 cksum";
  const std::string before = ok(listing);
  EXPECT_THAT(violations("--command make", 1), ElementsAre("error spill_bytes"));
  EXPECT_EQ(ok(listing), before);
}

TEST_F(BaseByCommand, ASubmoduleThatMovesIsFoundAndOneThatIsNotFetchedIsNamed) {
  ok("git init -q ../lib && cd ../lib && echo '#define X 0' >n.h && git add n.h && git commit -qm one");
  ok("git submodule -q add ../lib lib");
  write("a.cu", "#include \"n.h\"\nkernel a 100 X\n");
  write_makefile("nvcc -Ilib -Imoved");
  branch();
  ok("git mv lib moved");
  commit("move");
  EXPECT_THAT(violations("--command make", 0), IsEmpty());
  ok("git checkout -q main 2>&1 && git update-index --cacheinfo 160000,$(git rev-parse HEAD),lib && git commit -qm "
     "bump && "
     "rm -rf lib moved && git clone -q ../lib lib");
  EXPECT_THAT(sh("regblame check HEAD --base HEAD~ --command make").out, HasSubstr("submodule lib that"));
}

TEST_F(BaseByCommand, AFilesModeAndAScriptOutsideArePartOfWhatIsOnRecord) {
  write("size.sh", "echo 9\n");
  write("../build.sh", "nvcc -DX=$(test -x size.sh && sh size.sh || echo 0) -c a.cu\n");
  branch();
  const std::string option = "--command 'sh " + (scratch_.path() / "build.sh").string() + "'";
  EXPECT_THAT(violations(option, 0), IsEmpty());
  ok("chmod +x size.sh");
  EXPECT_THAT(violations(option, 1), ElementsAre("error spill_bytes"));
  write("../build.sh", "nvcc -c a.cu\n");
  EXPECT_THAT(violations(option, 0), IsEmpty());
}

TEST_F(BaseByCommand, AnEditThatGitIsToldToOverlookCountsAndWhatIsLeftOutIsNamed) {
  write("b.cu", "#include \"n.h\"\nkernel b 20\n");
  write("n.h", "\n");
  write("Makefile", "all:\n\tnvcc -c a.cu\n\t" + (scratch_.path() / "stand-in/nvcc").string() + " -c b.cu\n");
  branch();
  ok("git update-index --assume-unchanged a.cu");
  write("a.cu", "kernel a 110\n");
  write("n.h", "#define N 1\n");
  write("sizes.json", "{}");
  EXPECT_THAT(ask("check --base main --command make", 1)["notes"],
              ElementsAre(HasSubstr("sizes.json"), HasSubstr("b.cu")));
}

TEST_F(BaseByCommand, ADebugBuildIsMentionedAndItsLossFailsOnlyUnderStrict) {
  branch();
  write_makefile("nvcc -G -DX=9");
  EXPECT_THAT(ask("check --base main --command make")["notes"], ElementsAre(HasSubstr("(-G)")));
  write("regblame.toml", "[[budget]]\nstrict = true\n");
  EXPECT_THAT(violations("--command make", 1), ElementsAre("error spill_bytes"));
  ok("regblame accept --base main --command make && regblame check --base main --command make");
}

TEST_F(BaseByCommand, ACommandThatFailsShowsTheEndOfItsOutput) {
  branch();
  const std::string said = why_it_cannot_tell("--command 'seq 100; echo the cause >&2; exit 3'");
  EXPECT_THAT(said, testing::AllOf(HasSubstr("status 3"), HasSubstr("100\n  the cause"), Not(HasSubstr("  50\n"))));
}

}  // namespace
}  // namespace regblame::test
