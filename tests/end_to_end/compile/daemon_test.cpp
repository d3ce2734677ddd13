// The daemon's life: started on demand, one at a time, holding nothing of the build's, and not needed.

#include "tests/support/sandbox.hpp"

namespace regblame::test {
namespace {

class Daemon : public Sandbox {
 protected:
  /// The live daemons of this test's database.
  std::size_t daemons() { return split(sh("pgrep -r R,S,D -f \"^[^ ]*regblamed --[a-z]* $PWD/\"").out, "\n").size(); }
};

TEST_F(Daemon, StatusStartsNoneAndStopEndsIt) {
  EXPECT_EQ(ask("daemon status")["running"], false);
  EXPECT_EQ(ask("daemon status")["pid"], nullptr);
  const json started = ask("daemon start");
  EXPECT_EQ(ask("daemon status")["pid"], started["pid"]);
  EXPECT_EQ(daemons(), 1);
  EXPECT_EQ(ask("daemon stop")["running"], false);
  EXPECT_EQ(ask("daemon status")["running"], false);
}

TEST_F(Daemon, ItEndsWhenIdle) {
  ok("REGBLAME_IDLE_SECONDS=1 regblame daemon start");
  ok("for _ in {1..100}; do sleep 2; regblame daemon status | grep -q 'not running' && exit 0; done; exit 1");
  EXPECT_EQ(ask("daemon status")["running"], false);
}

TEST_F(Daemon, SixtyFourCompilesFromColdLeaveOneDaemonAndSixtyFourRecords) {
  simulate_nvcc();
  for (int i = 0; i < 64; ++i) write("k" + std::to_string(i) + ".cu", kernel("k" + std::to_string(i), 4 + i));
  EXPECT_EQ(ok("ls *.cu | xargs -P 64 -n 1 regblame-launch nvcc -arch=sm_80 -cubin 2>&1"), "");
  EXPECT_EQ(daemons(), 1);
  EXPECT_EQ(ask("show")["kernels"].size(), 64);
}

TEST_F(Daemon, APipedBuildEndsWhileTheDaemonLivesOn) {
  write("a.cu", kernel("k", 8));
  write("build.ninja",
        "rule nvcc\n  command = regblame-launch nvcc -arch=sm_80 -c $in -o $out\nbuild a.o: nvcc a.cu\n");
  ok("GIT_DIR=/nowhere ninja 7>&1 | cat");
  const std::string process = "/proc/" + ask("daemon status")["pid"].dump();
  EXPECT_THAT(ok("readlink " + process + "/fd/[012] " + process + "/cwd"), "/dev/null\n/dev/null\n/dev/null\n/\n");
  EXPECT_THAT(ok("cat " + process + "/environ"), Not(HasSubstr("GIT_DIR")));
}

TEST_F(Daemon, APrivateOneDoesTheSameJobAndLeavesNoProcess) {
  environment_["REGBLAME_NO_DAEMON"] = "1";
  write("a.cu", kernel("k", 20));
  compile("a.cu");
  EXPECT_EQ(registers("k"), bare_registers("a.cu"));
  EXPECT_EQ(daemons(), 0);
}

TEST_F(Daemon, WithNoneAtAllTheCompilerRunsUntouchedWithOneWarning) {
  write("a.cu", kernel("k", 20));
  // Wherever else regblame is installed, this PATH has the compilers and no daemon.
  ok("mkdir ../alone && cp $(which regblame-launch) ../alone && ln -s $(which gcc g++ as) ../alone");
  const system::Outcome outcome =
      sh("nvcc=$(which nvcc); PATH=$PWD/../alone regblame-launch $nvcc -arch=sm_80 -c a.cu");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(split(outcome.err, "\n"), ElementsAre(HasSubstr("regblame: warning: this compile is not measured")));
  EXPECT_TRUE(exists("a.o"));
  EXPECT_EQ(ask("check", 2)["passed"], false);
}

TEST_F(Daemon, DisabledItDoesNothingAtAll) {
  write("a.cu", kernel("k", 20));
  ok("REGBLAME_DISABLE=1 REGBLAME_MAX_REGISTERS=1 regblame-launch nvcc -arch=sm_80 -cubin a.cu");
  EXPECT_EQ(daemons(), 0);
  EXPECT_FALSE(exists(".git/regblame"));
}

}  // namespace
}  // namespace regblame::test
