// The build is the user's: through the launcher, nvcc looks and behaves as it does bare.

#include <csignal>

#include "tests/support/sandbox.hpp"

namespace regblame::test {
namespace {

class Launcher : public Sandbox {
 protected:
  void expect_as_bare(const std::string& arguments) {
    const system::Outcome direct = sh("nvcc " + arguments);
    const system::Outcome launched = sh("regblame-launch nvcc " + arguments);
    EXPECT_EQ(launched.status, direct.status) << arguments;
    EXPECT_EQ(launched.out, direct.out) << arguments;
    EXPECT_EQ(launched.err, direct.err) << arguments;
  }
};

TEST_F(Launcher, WarningsErrorsAndStatusAreThoseOfBareNvcc) {
  write("warns.cu", "#warning once\n__device__ void f() { int unused; }\n" + kernel("k", 40));
  write("fails.cu", "__global__ void k() { missing(); } // ptxas info    : Used 3 registers\n");
  expect_as_bare("-arch=sm_80 -maxrregcount=16 -Xptxas -warn-spills -c warns.cu");
  expect_as_bare("-arch=sm_80 -cubin warns.cu");
  expect_as_bare("-arch=sm_80 -c fails.cu");
  EXPECT_THAT(each(ask("show")["kernels"], "source"), testing::Each("warns.cu"));
}

TEST_F(Launcher, TheUsersOwnReportIsShownOnce) {
  write("a.cu", kernel("k", 8));
  for (const char* flag : {"-Xptxas -v", "--resource-usage"}) {
    const std::string said = ok(std::string("regblame nvcc -arch=sm_80 -cubin a.cu 2>&1 ") + flag);
    EXPECT_EQ(usage_in_report(said), usage_in(ask("show")["kernels"]));
    EXPECT_EQ(said.find("Used "), said.rfind("Used ")) << said;
  }
}

TEST_F(Launcher, TheMachineCodeIsThatOfBareNvcc) {
  write("a.cu", kernel("k", 30));
  ok("nvcc -arch=sm_80 -cubin a.cu -o bare.cubin && regblame-launch nvcc -arch=sm_80 -cubin a.cu -o ours.cubin");
  const std::string code = ok("readelf -x .text._Z1kPVf bare.cubin 2>/dev/null");
  EXPECT_GT(code.size(), 1000);
  EXPECT_EQ(ok("readelf -x .text._Z1kPVf ours.cubin 2>/dev/null"), code);
}

TEST_F(Launcher, ColoursStayOnATerminal) {
  write("a.cu", "__device__ void f() { int unused; }\n");
  const std::string direct = ok("script -qec 'nvcc -arch=sm_80 -cubin a.cu' /dev/null");
  EXPECT_THAT(direct, HasSubstr("\x1b["));
  EXPECT_EQ(ok("script -qec 'regblame-launch nvcc -arch=sm_80 -cubin a.cu' /dev/null"), direct);
}

TEST_F(Launcher, QueriesPreprocessingAndOtherCompilersPassThrough) {
  write("a.cu", kernel("k", 8));
  write("host.c", "int main(void) { return 0; }\n");
  expect_as_bare("--version");
  expect_as_bare("-M a.cu");
  expect_as_bare("--no-such-option a.cu");
  EXPECT_EQ(ok("regblame-launch gcc -c host.c 2>&1 && echo through | regblame-launch cat"), "through\n");
  EXPECT_EQ(sh("regblame-launch no-such-compiler").status, 127);
  EXPECT_FALSE(exists(".git/regblame"));
  EXPECT_THAT(sh("regblame show").err, HasSubstr("CMAKE_CUDA_COMPILER_LAUNCHER=regblame-launch"));
}

TEST_F(Launcher, FlagsFromOptionsFilesAndTheEnvironmentCount) {
  write("my include/size.h", "#define SIZE (BASE + MORE)\n");
  write("a.cu", "#include <size.h>\n" + kernel("k", "SIZE"));
  write("outer.rsp", "-I\"my include\" --options-file inner.rsp\n");
  write("inner.rsp", "-gencode arch=compute_80,code=sm_80 -gencode arch=compute_90,code=sm_90\n");
  environment_["NVCC_PREPEND_FLAGS"] = "-DBASE=20";
  environment_["NVCC_APPEND_FLAGS"] = "-DMORE=10";
  commit("first");
  ok("regblame-launch nvcc --options-file outer.rsp -c a.cu");
  EXPECT_EQ(usage_in(ask("show")["kernels"]), bare("-optf outer.rsp a.cu -Dsm_"));

  environment_["NVCC_APPEND_FLAGS"] = "-DMORE=30";
  ok("regblame-launch nvcc --options-file outer.rsp -c a.cu");
  const json finding = ask("blame --arch 80")["findings"].at(0);
  EXPECT_EQ(finding["cause"], "flags");
  EXPECT_EQ(finding["commit"], nullptr);
  EXPECT_THAT(finding["differences"]["flags_added"], ElementsAre("-DMORE=30"));
}

TEST_F(Launcher, EachOfSeveralSourcesGetsItsOwnKernelsAndHeaders) {
  write("first.h", "#define FIRST 30\n");
  write("first.cu", "#include \"first.h\"\n" + kernel("first", "FIRST"));
  write("second.cu", kernel("second", 10) + "int main() {}\n");
  const std::string architectures = "-gencode arch=compute_80,code=sm_80 -gencode arch=compute_90,code=sm_90 ";
  Usage expected = bare(architectures + "first.cu");
  expected.merge(bare(architectures + "second.cu"));
  for (const std::string threads : {"", "--threads 4 "}) {
    EXPECT_EQ(ok("rm -rf .git/regblame; regblame-launch nvcc " + threads + architectures +
                 "first.cu second.cu -o program.out 2>&1"),
              "");
    const json kernels = ask("show")["kernels"];
    EXPECT_EQ(usage_in(kernels), expected);
    for (const json& k : kernels) EXPECT_EQ(k["source"], k["name"].get<std::string>() + ".cu");
  }
  write("first.h", "#define FIRST 31\n");
  EXPECT_THAT(each(ask("show")["unmeasured"], "source"), ElementsAre("first.cu"));
}

TEST_F(Launcher, PtxAloneIsNotMeasuredAndNotZeroKernels) {
  write("a.cu", kernel("k", 8));
  ok("regblame-launch nvcc -arch=compute_80 -c a.cu");
  EXPECT_THAT(ask("show")["unmeasured"].at(0)["reason"], HasSubstr("only PTX"));
  EXPECT_EQ(ask("check", 2)["passed"], false);
}

TEST_F(Launcher, ItDiesOfTheSignalThatTheCompilerDiedOf) {
  use_stand_in();
  write("a.cu", "k 8\n");
  EXPECT_EQ(sh("STAND_IN_DURING='kill -USR1 $$' exec regblame-launch nvcc -c a.cu").signal, SIGUSR1);
  EXPECT_EQ(sh("STAND_IN_DURING='exit 7' regblame-launch nvcc -c a.cu").status, 7);
  EXPECT_THAT(ask("show")["kernels"], IsEmpty());
}

TEST_F(Launcher, CtrlCLeavesNoCompilerRunning) {
  write("slow.cu", "#include <cub/block/block_reduce.cuh>\n" + kernel("k", 8));
  const auto interrupted = [&](const std::string& compiler, const std::string& send) {
    return ok("set -m; " + compiler +
              " -arch=sm_80 -cubin slow.cu -o slow.o & job=$!\nuntil pgrep -g $job -x cicc >/dev/null; do sleep 0.01; "
              "done\n" +
              send +
              "\nwait $job; echo $?; pgrep -g $job -x nvcc\n"
              "for _ in {1..600}; do pgrep -g $job -r R,S,D >/dev/null || exit 0; sleep 0.1; done; exit 1");
  };
  // A terminal's Ctrl-C goes to the whole job; kill goes to the launcher alone. nvcc catches both, and exits by itself.
  for (const char* send : {"kill -INT -- -$job", "kill -TERM $job"}) {
    EXPECT_THAT(interrupted("regblame-launch nvcc", send), testing::MatchesRegex("[1-9][0-9]*\n"));
    EXPECT_FALSE(exists("slow.o"));
  }
  EXPECT_EQ(interrupted("regblame-launch nvcc", "kill -TERM $job"), interrupted("nvcc", "kill -TERM $job"));
}

TEST_F(Launcher, SecretsInTheEnvironmentAreNotStored) {
  write("a.cu", kernel("k", 8));
  ok("API_TOKEN=hunter2-secret REGBLAME_NO_DAEMON=1 regblame-launch nvcc -arch=sm_80 -cubin a.cu");
  EXPECT_THAT(read(".git/regblame/history.db"), testing::AllOf(HasSubstr("_Z1kPVf"), Not(HasSubstr("hunter2"))));
}

}  // namespace
}  // namespace regblame::test
