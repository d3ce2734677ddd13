// A gate that stays on: init, accept, and check against a base.

#include "tests/support/sandbox.hpp"

namespace regblame::test {
namespace {

class Gate : public Sandbox {
 protected:
  /// The exit status of the compile, which check must agree with.
  int build(const std::string& source, const std::string& flags = "") {
    write("a.cu", source);
    const int status = sh("regblame-launch nvcc -arch=sm_80 -cubin a.cu " + flags).status;
    EXPECT_EQ(sh("regblame check").status, status) << source;
    return status;
  }
};

TEST_F(Gate, OldSpillsMayStayButNotGrowAndNewOnesFail) {
  const std::string clean = kernel("clean", 4);
  build(spilling_kernel("old", 60) + clean);
  ok("regblame init && regblame accept && regblame check");
  const std::string lock = read("regblame.lock");
  EXPECT_THAT(lock, HasSubstr("kernel = \"old(float volatile*)\""));
  EXPECT_EQ(build(replace_all(spilling_kernel("old", 60), "* p)", "* p, int)") + clean), 0);
  EXPECT_EQ(build(spilling_kernel("renamed", 60) + clean), 0);
  EXPECT_EQ(build(spilling_kernel("old", 70) + clean), 1);
  EXPECT_EQ(build(spilling_kernel("old", 60) + spilling_kernel("clean", 40)), 1);
  EXPECT_EQ(build(spilling_kernel("old", 50) + clean), 0);
  ok("regblame accept");
  EXPECT_EQ(build(spilling_kernel("old", 60) + clean), 1);
  EXPECT_THAT(sh("regblame init").err, HasSubstr("--force"));

  ok("sed -i 's/^toolchain = .*/toolchain = \"nvcc 11.8.89\"/' regblame.lock");
  EXPECT_THAT(each(ask("check")["violations"], "level"), ElementsAre("warn"));
  ok("echo 'strict = true' >> regblame.toml");
  EXPECT_THAT(each(ask("check", 1)["violations"], "level"), ElementsAre("error"));
}

TEST_F(Gate, OccupancyBudgetsDebugBuildsAndIdleRules) {
  write("regblame.toml", "[[budget]]\nthreads = 1024\n[[budget]]\nmin_blocks_per_sm = 2\nmin_occupancy = 0.75\n");
  EXPECT_EQ(build(kernel("k", 8)), 0);
  EXPECT_EQ(build(kernel("k", 80)), 1);
  EXPECT_THAT(each(ask("check", 1)["violations"], "metric"),
              UnorderedElementsAre("threads", "min_blocks_per_sm", "min_occupancy"));
  write("regblame.toml", "[[budget]]\nregisters = 4\n");
  EXPECT_EQ(build(kernel("k", 8), "-G"), 0);
  ok("printf '[[budget]]\\nkernel = \"gone\"\\nregisters = 8\\n' >> regblame.toml");
  EXPECT_THAT(ask("check", 2)["doubts"], ElementsAre("regblame.toml:3: this rule matches no kernel"));
  EXPECT_EQ(ask("occupancy --arch 90 --registers 72 --threads 256")["blocks_per_sm"], 3);
  EXPECT_EQ(ask("occupancy --arch sm_999 --registers 72 --threads 256", 2)["blocks_per_sm"], nullptr);
}

TEST_F(Gate, AgainstTheMergeBaseOnlyWhatCostsSomethingFails) {
  write("a.cu", kernel("k", 2));
  commit("start");
  ok("git checkout -qb topic");
  build(kernel("k", 12));
  const json harmless = ask("check --base main");
  EXPECT_EQ(harmless["compiles"], 1);
  EXPECT_EQ(harmless["changes"].size(), 1);
  build(kernel("k", 50));
  EXPECT_THAT(each(ask("check --base main", 1)["violations"], "metric"), ElementsAre("min_blocks_per_sm"));
  build(kernel("k", 80) + spilling_kernel("fresh", 60));
  EXPECT_THAT(each(ask("check --base main --threads 1024", 1)["violations"], "metric"),
              UnorderedElementsAre("threads", "spill_bytes"));

  const json run = json::parse(sh("regblame check --base main --format sarif").out)["runs"].at(0);
  EXPECT_THAT(each(run["results"], "locations/0/physicalLocation/region/startLine"), UnorderedElementsAre(1, 9));
}

TEST_F(Gate, APullRequestTableStaysUnderGitHubsLimit) {
  use_stand_in();
  for (const int count : {32, 64}) {
    ok("seq -f 'a_rather_long_kernel_name_%g " + std::to_string(count) +
       "' 5000 > a.cu && regblame-launch nvcc -c a.cu");
    commit("change");
  }
  const system::Outcome outcome = sh("regblame check --base HEAD~ --format markdown");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out, testing::AllOf(HasSubstr("5000 kernels grew"), HasSubstr("more not shown"),
                                          testing::SizeIs(testing::Lt(65536))));
}

TEST_F(Gate, AHostileNameOrSubjectStaysTextInEveryFormat) {
  use_stand_in();
  write("=a|b.cu", "=<script>|\x1b]0;x\a 8\n");
  commit("start");
  ok("regblame-launch nvcc -c ./=*.cu");
  write("=a|b.cu", "=<script>|\x1b]0;x\a 64\n");
  commit("=1+1 </script><script>alert(1)</script> | \x1b[2J");
  EXPECT_THAT(sh("REGBLAME_MAX_REGISTERS=8 regblame-launch nvcc -c ./=*.cu").err,
              testing::AllOf(HasSubstr("<script>"), Not(HasSubstr("\x1b"))));
  for (const std::string command : {"show", "log script", "diff HEAD~", "blame", "check --base HEAD~"}) {
    const auto shown = [&](const char* format) { return sh("regblame " + command + " --format " + format).out; };
    for (const char* format : {"text", "json", "csv", "markdown"})
      EXPECT_THAT(shown(format), testing::AllOf(HasSubstr("script"), Not(HasSubstr("\x1b")))) << command;
    EXPECT_THAT(shown("csv"), Not(testing::ContainsRegex("(^|,|\n)\"?="))) << command;
    EXPECT_THAT(shown("markdown"),
                testing::AllOf(Not(HasSubstr("<script")), Not(HasSubstr(";|")), Not(HasSubstr("a|b"))))
        << command;
  }
  EXPECT_THAT(sh("regblame check --base HEAD~ --format sarif").out,
              testing::AllOf(HasSubstr("%3Da%7Cb.cu"), Not(HasSubstr("\x1b"))));
  EXPECT_THAT(ok("regblame report -o /dev/stdout"), Not(HasSubstr("<script>alert")));
}

}  // namespace
}  // namespace regblame::test
