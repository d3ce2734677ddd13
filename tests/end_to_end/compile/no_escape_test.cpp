// Nothing that a compiler, its children or its parent does turns the budget off in silence.

#include "tests/support/sandbox.hpp"

namespace regblame::test {
namespace {

class NoEscape : public Sandbox {
 protected:
  NoEscape() {
    use_stand_in();
    environment_["REGBLAME_MAX_REGISTERS"] = "40";
    write("a.cu", "k 90\n");
    commit("start");
  }
  system::Outcome compile_while(const std::string& script, const std::string& flags = "") {
    return sh("STAND_IN_DURING=" + shell_word(script) + " regblame-launch nvcc -c a.cu " + flags);
  }
  system::Outcome compile_through(const std::string& redirection) {
    write("../wrapped/nvcc", "#!/bin/sh\nexec nvcc \"$@\" " + redirection + "\n");
    return sh("chmod +x ../wrapped/nvcc && regblame-launch ../wrapped/nvcc -arch=sm_80 -c a.cu");
  }
};

TEST_F(NoEscape, AChildOpensTheStreamsAnew) {
  const system::Outcome outcome = compile_while("echo first >&2; echo second >/dev/stderr; echo out >/dev/stdout");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, testing::StartsWith("first\nsecond\n"));
  EXPECT_EQ(outcome.out, "out\n");
}

TEST_F(NoEscape, TheReportGoesToStandardOutputOrDrownsInOtherOutput) {
  EXPECT_EQ(compile_through("2>&1").status, 1);
  EXPECT_EQ(
      compile_while("yes 'warning: a line of some length, again and again' | head -c 300M >&2", "2>/dev/null").status,
      1);
}

TEST_F(NoEscape, AReportThatIsThrownAwayIsSaidToBeAndCheckDoesNotPass) {
  EXPECT_THAT(compile_through("2>/dev/null").err, HasSubstr("a.cu: warning: not measured, so not held to the budget"));
  EXPECT_EQ(sh("regblame check").status, 2);
}

TEST_F(NoEscape, TheParentIgnoresSigchldOrHasClosedTheStreams) {
  EXPECT_EQ(sh("env --ignore-signal=CHLD regblame-launch nvcc -c a.cu").status, 1);
  EXPECT_EQ(sh("env --ignore-signal=CHLD regblame check HEAD").status, 1);
  EXPECT_EQ(sh("regblame-launch nvcc -c a.cu <&- >&- 2>&-").status, 1);
}

TEST_F(NoEscape, TheOptionsFileIsGoneOrRewrittenByTheEnd) {
  for (const char* script : {"rm options", "echo -E > options"}) {
    write("options", "-DA=1\n");
    EXPECT_EQ(compile_while(script, "-optf options").status, 1) << script;
  }
}

TEST_F(NoEscape, ADirectoryIsOnlyNamedLikeAConfigureProbe) {
  for (const std::string directory : {"CompilerIdeas", "CMakeScratch", "meson-private", "conftest.d"}) {
    write(directory + "/conftest.cu", "k 90\n");
    EXPECT_EQ(sh("regblame-launch nvcc -c " + directory + "/conftest.cu").status, 1) << directory;
  }
}

TEST_F(NoEscape, WhatIsSkippedWarnsUnderABudgetAndIsNamedByDoctor) {
  write("../bin/mycc", "#!/bin/sh\n");
  const std::string skipped = "chmod +x ../bin/mycc && regblame-launch ../bin/mycc -c a.cu 2>&1";
  EXPECT_THAT(ok(skipped), HasSubstr("mycc is not a compiler that regblame knows"));
  EXPECT_THAT(ok("regblame-launch nvcc -optf <(echo) -c a.cu 2>&1"), HasSubstr("an options file could not be read"));
  EXPECT_THAT(sh("regblame doctor").out, HasSubstr("not a compiler that regblame knows (a.cu)"));
  environment_.erase("REGBLAME_MAX_REGISTERS");
  EXPECT_EQ(ok(skipped), "");
}

TEST_F(NoEscape, TheFirstClientsEnvironmentShapesNoOthersRecords) {
  write("b.cu", "b 30\r\n");
  write("../other/.gitconfig", "[core]\nautocrlf = true\n");
  ok("mkdir ../bin && printf '#!/bin/sh\\nexit 3\\n' > ../bin/git && chmod +x ../bin/git");
  sh("PATH=$PWD/../bin:$PATH regblame-launch nvcc -c b.cu; HOME=$PWD/../other regblame-launch nvcc -c b.cu");
  ok("regblame-launch nvcc -c b.cu");
  commit("add");
  EXPECT_THAT(each(ask("show HEAD")["kernels"], "source"), ElementsAre("b.cu"));
}

class OverBudget : public Sandbox {};

TEST_F(OverBudget, OnlyWhatTheCompileWroteIsDeleted) {
  write("a.cu", kernel("k", 60));
  write("a.cubin", "precious");
  write("a.o", "precious");
  environment_["REGBLAME_MAX_REGISTERS"] = "16";
  EXPECT_EQ(sh("regblame-launch nvcc -arch=sm_80 -fatbin a.cu").status, 1);
  EXPECT_EQ(sh("regblame-launch nvcc -arch=sm_80 -lib a.cu").status, 1);
  EXPECT_EQ(ok("ls"), "a.cu\na.cubin\na.o\n");
}

TEST_F(OverBudget, ASiblingInAnotherFileDoesNotTakeAnAllowance) {
  const auto instance = [](const std::string& type, int values) {
    return "template <class T>\n" + spilling_kernel("gemm", values) + "template __global__ void gemm<" + type +
           ">(volatile float*);\n";
  };
  write("single.cu", instance("float", 60));
  write("double.cu", instance("double", 50));
  ok("regblame-launch nvcc -arch=sm_80 -cubin single.cu && regblame init");
  EXPECT_EQ(sh("regblame-launch nvcc -arch=sm_80 -cubin double.cu").status, 1);
  EXPECT_THAT(each(ask("check", 1)["violations"], "kernel/name"), ElementsAre("gemm<double>"));
}

TEST_F(OverBudget, APtxTargetIsListedAndASourceThatIsOffIsSilent) {
  write("a.cu", kernel("k", 8));
  write("shader.cu", kernel("shader", 8));
  write("vendor.cu", kernel("vendor", 8));
  write("regblame.toml", "[[budget]]\nsource = 'vendor.cu'\nlevel = 'off'\n[[budget]]\nregisters = 64\n");
  EXPECT_EQ(ok("exec 2>&1; regblame-launch nvcc -arch=sm_80 -cubin a.cu && regblame-launch nvcc -ptx shader.cu && "
               "regblame-launch nvcc -arch=compute_80 -fatbin vendor.cu"),
            "");
  EXPECT_THAT(each(ask("check")["unmeasured"], "source"), ElementsAre("shader.cu"));
  EXPECT_EQ(sh("regblame doctor").status, 0);
}

TEST_F(OverBudget, ANewKernelIsCalledNew) {
  write("a.cu", kernel("old", 8));
  commit("start");
  compile("a.cu");
  write("a.cu", kernel("old", 8) + spilling_kernel("fresh", 60));
  compile("a.cu");
  write("regblame.toml", "[[budget]]\nspill_bytes = 0\n");
  for (const std::string command : {"check", "check --base HEAD", "blame", "bisect fresh"})
    EXPECT_THAT(sh("regblame " + command).out, testing::ContainsRegex("fresh( +sm_80)? +is new")) << command;
  EXPECT_THAT(ok("regblame diff"), HasSubstr("1 new"));
}

}  // namespace
}  // namespace regblame::test
