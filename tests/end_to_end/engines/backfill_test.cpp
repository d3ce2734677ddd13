#include "tests/support/sandbox.hpp"

namespace regblame::test {
namespace {

class Backfill : public Sandbox {};

TEST_F(Backfill, OnlyChangedUnitsAreCompiledAndABrokenCommitIsNoted) {
  write("a.cu", "#include \"old.h\"\n" + kernel("k", "SIZE"));
  write("old.h", "#define SIZE 4\n");
  write("b.cu", kernel("other", 8));
  const std::string first = commit("start");
  const std::int64_t smallest = bare_registers("a.cu");
  write("old.h", "#define SIZE 20\n");
  const std::string second = commit("a header that is gone today");
  write("a.cu", "broken");
  const std::string broken = commit("broken");
  write("a.cu", kernel("k", 20));
  commit("mended");
  write("README", "words");
  commit("unrelated");
  write("a.cu", kernel("k", 40));
  const std::string last = commit("grow");
  compile("a.cu b.cu");

  const json done = ask("backfill HEAD");
  EXPECT_EQ(done["compiles"], 4);
  EXPECT_THAT(each(done["skipped"], "commit"), ElementsAre(broken));
  EXPECT_THAT(each(ask("log k")["series"].at(0)["points"], "commit"), ElementsAre(first, second, last));
  EXPECT_EQ(registers("k", first), smallest);
  EXPECT_EQ(ask("show --kernel k " + first)["kernels"][0]["basis"], "replayed");
  EXPECT_THAT(ask("show " + broken)["unmeasured"].at(0)["reason"], HasSubstr("does not compile"));
  EXPECT_EQ(ask("backfill HEAD")["compiles"], 0);
}

TEST_F(Backfill, AfterCtrlCItGoesOnWhereItWas) {
  for (int size = 4; size <= 10; ++size) {
    write("a.cu", kernel("k", size));
    commit("change");
  }
  compile("a.cu");
  EXPECT_EQ(
      ok("set -m; regblame backfill HEAD -j1 2> progress & job=$!; until grep -qs 2/6 progress; do sleep 0.01; done\n"
         "kill -INT -- -$job; wait $job; echo $?; ls $TMPDIR | grep regblame; true"),
      "130\n");
  EXPECT_THAT(ask("backfill HEAD")["compiles"], testing::AllOf(testing::Gt(0), testing::Le(4)));
  for (int back = 1; back <= 6; ++back) EXPECT_THAT(ask("show HEAD~" + std::to_string(back))["unmeasured"], IsEmpty());
}

TEST_F(Backfill, ACompileThatWasStoppedIsNotTakenForABrokenCommit) {
  write("a.cu", "#include \"" + (scratch_.path() / "held.h").string() + "\"\n" + kernel("k", 8));
  const std::string first = commit("start");
  write("a.cu", kernel("k", 20));
  commit("grow");
  compile("a.cu");
  // A header that is a pipe holds the compile still, from when both ends are open until ours is closed.
  const auto stopped_by = [&](const std::string& send) {
    return ok(
        "mkfifo ../pipe; mv ../pipe ../held.h; set -m; regblame backfill HEAD 2>&1 & job=$!\n"
        "exec 3> ../held.h; rm ../held.h; touch ../held.h\n" +
        send + "; exec 3>&-; wait $job; echo exit $?; ls $TMPDIR | grep regblame; true");
  };
  for (const char* send : {"pkill -KILL -g $job -x cc1plus", "pkill -TERM -g $job -x nvcc"})
    ASSERT_THAT(stopped_by(send), testing::AllOf(HasSubstr("did not run to its end"), testing::EndsWith("exit 2\n")));
  ASSERT_EQ(stopped_by("kill -INT -- -$job"), "exit 130\n");
  ASSERT_EQ(stopped_by("kill -TERM -- -$job"), "exit 143\n");

  EXPECT_EQ(ask("backfill HEAD")["measured"], 1);
  EXPECT_EQ(ask("show " + first)["kernels"].size(), 1);
}

TEST_F(Backfill, WithACommandEachCommitHasItsOwnFlags) {
  simulate_nvcc();
  write("a.cu", kernel("k", "SIZE"));
  write("Makefile", "a.o: a.cu Makefile\n\tnvcc -arch=sm_80 -DSIZE=10 -c a.cu\n");
  commit("start");
  ok("sed -i s/10/40/ Makefile");
  const std::string flags = commit("widen");
  EXPECT_EQ(ask("backfill HEAD --command make")["measured"], 2);
  const json finding = ask("blame")["findings"].at(0);
  EXPECT_EQ(finding["cause"], "flags");
  EXPECT_EQ(finding["commit"], flags);
  EXPECT_FALSE(exists("a.o"));
  EXPECT_EQ(ask("backfill HEAD --command make")["compiles"], 0);
}

TEST_F(Backfill, ADryRunCountsWhatARunThenCompilesNewestFirst) {
  simulate_nvcc();
  Strings commits;
  for (const int size : {4, 8, 12, 16}) {
    write("a.cu", kernel("k", size));
    write("b.cu", kernel("other", size));
    commits.push_back(commit("change").substr(0, 7));
  }
  compile("a.cu b.cu");
  const json plan = ask("backfill HEAD --dry-run");
  EXPECT_EQ(plan["compiles"], 6);
  EXPECT_GT(plan["estimated_seconds"], 0);
  EXPECT_EQ(ask("backfill HEAD --dry-run --kernel other")["compiles"], 3);
  EXPECT_THAT(sh("regblame backfill HEAD -j1 --source a.cu").err,
              testing::ContainsRegex("1/3[^\n]*" + commits[2] + ".*3/3[^\n]*" + commits[0]));
  EXPECT_EQ(ask("backfill HEAD --dry-run")["compiles"], 3);
}

TEST_F(Backfill, UnitsThatWereNeverBuiltAreOneLineAndNoPartOfTheProgress) {
  use_stand_in();
  ok("mkdir build; printf 'rule cu\\n  command = regblame-launch nvcc -c $in -o $out\\n' >build/build.ninja\n"
     "for n in $(seq 30); do echo \"k$n 32\" >k$n.cu; echo \"build k$n.o: cu ../k$n.cu\" >>build/build.ninja; done");
  commit("start");
  ok("sed -i s/' 32'/' 40'/ *.cu && git commit -qam more && ninja -C build k1.o");
  const std::string said = ok("regblame backfill HEAD 2>&1");
  EXPECT_THAT(
      said, testing::ContainsRegex(
                "^[^\n]* 1/1 [^\n]*\nskipped [^\n]* and 27 more at [0-9a-f]+: no command[^\n]*\n2 commits: 1 compile"));
}

TEST_F(Backfill, ShardsThatMeetThroughPushGiveWhatOneRunDoes) {
  use_stand_in();
  for (int step = 0; step < 12; ++step) {
    for (const int unit : {0, 1 + step % 3})
      write("u" + std::to_string(unit) + ".cu", "k" + std::to_string(unit) + " " + std::to_string(20 + step) + "\n");
    commit("change");
  }
  const std::string build = "for f in *.cu; do regblame-launch nvcc -c $f; done";
  ok("git clone -q --bare . ../remote && for c in 1 2 3 reader; do git clone -q ../remote ../$c; done; " + build);
  const std::int64_t whole = ask("backfill HEAD")["compiles"];
  std::int64_t parts = 0;
  for (const std::string shard : {"1", "2", "3"}) {
    ok("cd ../" + shard + " && regblame pull && " + build);
    parts += ask("-C ../" + shard + " backfill HEAD --shard " + shard + "/3")["compiles"].get<std::int64_t>();
    ok("regblame -C ../" + shard + " push");
  }
  EXPECT_EQ(parts, whole);
  ok("regblame -C ../reader pull");
  EXPECT_EQ(ok("regblame -C ../reader log k --format csv"), ok("regblame log k --format csv"));
  EXPECT_THAT(sh("regblame backfill HEAD --shard 0/3").err, HasSubstr("from 1 to N"));
}

TEST_F(Backfill, TheBuildsCacheServesASecondRun) {
  write("size.h", "#define SIZE 8\n");
  write("a.cu", "#include \"size.h\"\n" + kernel("k", "SIZE"));
  const std::string first = commit("start");
  const std::int64_t expected = bare_registers("a.cu");
  write("size.h", "#define SIZE 40\n");
  commit("grow");
  const auto hits_after_a_run = [&](const std::string& cache, const std::string& count) {
    ok("regblame daemon stop; rm -rf .git/regblame; mkdir -p out; cd out; regblame-launch " + cache +
       " nvcc -arch=sm_80 -I.. -c ../a.cu");
    const std::int64_t before = std::stol(ok(count));
    ok("regblame backfill HEAD");
    EXPECT_EQ(registers("k", first), expected);
    return std::stol(ok(count)) - before;
  };
  const std::string of_ccache =
      "ccache --print-stats | awk '/^(direct|preprocessed)_cache_hit/ {n += $2} END {print n}'";
  EXPECT_EQ(hits_after_a_run("ccache", of_ccache), 0);
  EXPECT_EQ(hits_after_a_run("ccache", of_ccache), 1);
}

TEST_F(Backfill, AChangeOfTheBuildFilesAloneCountsForNoCompile) {
  use_stand_in();
  write("a.cu", "k 20\n");
  for (const char* text : {"A = 1\n", "A = 2\n", "A = 3\n"}) {
    write("Makefile", text);
    commit("a build file");
  }
  write("a.cu", "k 30\n");
  commit("grow");
  ok("regblame-launch nvcc -c a.cu");
  EXPECT_EQ(ask("backfill HEAD --dry-run")["compiles"], 1);
  EXPECT_EQ(ask("backfill HEAD -j1")["compiles"], 1);
}

}  // namespace
}  // namespace regblame::test
