// tune with no GPU. Each patch is applied, and its result is taken from the bare compiler.

#include "tests/support/sandbox.hpp"

namespace regblame::test {
namespace {

constexpr const char* tally = R"(struct Shells { double edge[3]; int stride[3]; };
__global__ void tally(Shells q, const double* __restrict__ x, double* out, int n, double step) {
  int t = blockIdx.x * blockDim.x + threadIdx.x;
  for (int i = -n; i <= n; ++i)
    for (int j = -n; j <= n; ++j) {
      double r = x[t + i * q.stride[0] + j * q.stride[1]] - x[t];
      for (int c = 0; c < 3; ++c)
        if (r < q.edge[c] * step) atomicAdd(&out[t * q.stride[c] + c], 1 / (r * q.stride[c] * step));
    }
}
)";

constexpr const char* fold =
    R"(__global__ void __launch_bounds__(1024) fold(const float* __restrict__ in, float* __restrict__ out, int n, int stride) {
  for (int j = 0; j < n; ++j) {
#pragma unroll
    for (int i = 0; i < 48; ++i) out[i * stride + j] = in[i * stride + j] * in[(i + 48) * stride];
  }
}
)";

class Tune : public Sandbox {
 protected:
  void build(const std::string& source) {
    write("a.cu", source);
    commit("start");
    compile("-c a.cu");
  }

  /// The best candidate, once bare nvcc has given its registers and no spills for the patched file.
  json applied(const std::string& arguments) {
    const json answer = ask("tune --patch ../cure.diff " + arguments);
    EXPECT_LE(answer["compiles"], 20);
    EXPECT_EQ(ok("git status --porcelain"), "");
    ok("git apply ../cure.diff");
    const json best = answer["kernels"].at(0)["best"];
    const auto usage = bare("-cubin a.cu").at("sm_80 " + best["kernel"]["symbol"].get<std::string>());
    EXPECT_EQ(best["kernel"]["registers"], usage[0]);
    EXPECT_EQ(usage[2], 0);
    return best;
  }
};

TEST_F(Tune, ALaunchBoundIsForTheLargestBlockInUseAndASecondRunCompilesNothing) {
  build(std::string(tally) +
        "void go(Shells q, int n) { if (n) tally<<<1, 256>>>(q, 0, 0, 1, 1); else tally<<<1, 1024>>>(q, 0, 0, 1, 1); "
        "}\n");
  EXPECT_THAT(ok("regblame tune --threads 256"),
              testing::AllOf(HasSubstr("Time was not measured"), Not(HasSubstr("bounds__(256"))));
  EXPECT_EQ(applied("")["text"], "__launch_bounds__(1024, 2)");
  ok("git checkout -q a.cu");
  EXPECT_EQ(ask("tune tally")["compiles"], 0);
}

TEST_F(Tune, WithNoBlockSizeOrWithALaunchInAnotherUnitNoBoundIsWritten) {
  write("b.cu", "void elsewhere(Shells q) { tally<<<1, 1024>>>(q, 0, 0, 1, 1); }\n");
  build(std::string(tally) + "void go(Shells q) { tally<<<1, 256>>>(q, 0, 0, 1, 1); }\n");
  EXPECT_THAT(applied("tally")["text"], testing::StartsWith("__maxnreg__("));
}

TEST_F(Tune, NoBoundIsBelowALaunchThatCanBeReadOrLeftOpenByAnotherIncluder) {
  build(std::string(tally) +
        "void go(Shells q, int n) { tally<<<1, 1024>>>(q, 0, 0, 1, 1); tally<<<1, n>>>(q, 0, 0, 1, 1); }\n");
  EXPECT_THAT(ok("regblame tune --threads 128 --max-compiles 3"),
              testing::AllOf(HasSubstr("bounds__(1024"), Not(HasSubstr("bounds__(128"))));

  write("k.cuh",
        replace_all(tally, "__global__", "static __global__") + "#define LAUNCH(n) tally<<<1, n>>>(q, 0, 0, 1, 1)\n");
  write("b.cu", "#include \"k.cuh\"\nvoid big(Shells q) { LAUNCH(1024); }\n");
  build("#include \"k.cuh\"\nvoid go(Shells q) { LAUNCH(256); }\n");
  EXPECT_THAT(ok("regblame tune --max-compiles 3"),
              testing::AllOf(HasSubstr("No launch bound was tried: b.cu may"), Not(HasSubstr("bounds__("))));
  compile("-c b.cu");
  EXPECT_THAT(ok("regblame tune --max-compiles 3"), HasSubstr("bounds__(1024"));
}

TEST_F(Tune, AnInnerLoopIsUnrolledLessAlsoInAFileWithCrlf) {
  build(replace_all(fold, "\n", "\r\n"));
  EXPECT_THAT(applied("fold")["text"], testing::ContainsRegex("^#pragma unroll [124] at a.cu:4$"));
  EXPECT_EQ(ok("grep -c pragma a.cu; grep -vc $'\\r' a.cu || true"), "1\n0\n");
}

TEST_F(Tune, ABoundThatMakesItSpillIsLoosened) {
  build(kernel("k", 50, "__launch_bounds__(1024, 2)"));
  EXPECT_THAT(applied("k")["text"], testing::StartsWith("__launch_bounds__(1024"));
}

TEST_F(Tune, ALambdaGetsAFlagOnlyIfNoNeighbourSuffers) {
  const std::string lambda = R"(template <class F> __global__ void each(F f) { f(); }
__device__ inline float at(const float* field, int size, int row, int column) {
  row += row < 0 ? size : -(row >= size) * size;
  column += column < 0 ? size : -(column >= size) * size;
  return field[long(row) * size + column];
}
#define AT(k) (at(from, size, row + k, column) + at(from, size, row, column + k)) * (5 - k)
void go(float* to, const float* from, int size) {
  each<<<1, 1024>>>([=] __device__ {
    const int row = blockIdx.y, column = blockIdx.x * blockDim.x + threadIdx.x;
    to[long(row) * size + column] = AT(-3) + AT(-2) + AT(-1) + AT(0) + AT(1) + AT(2) + AT(3);
  });
}
)";
  write("a.cu", lambda);
  commit("start");
  compile("--extended-lambda -c a.cu");
  const json best = ask("tune each")["kernels"].at(0)["best"];
  EXPECT_EQ(best["flag"], "-maxrregcount=32");
  EXPECT_EQ(best["kernel"]["registers"], bare_registers("--extended-lambda -maxrregcount=32 -cubin a.cu"));

  write("a.cu", lambda + kernel("tight", 100));
  compile("--extended-lambda -c a.cu");
  EXPECT_THAT(ok("regblame tune each"), testing::AllOf(HasSubstr("No cure"), HasSubstr("tight on sm_80 then spills")));
}

TEST_F(Tune, ForHipItIsTheLaunchBoundThatTheCompilerLacked) {
  REGBLAME_NEEDS(sh("command -v hipcc").status == 0, "hipcc");
  write("a.hip",
        "#include <hip/hip_runtime.h>\n" + kernel("pick", 150) + "void go(float* p) { pick<<<1, 64>>>(p); }\n");
  commit("start");
  const std::string command = "hipcc --offload-arch=gfx90a -O3 -c a.hip ";
  ok("regblame-launch " + command +
     "&& regblame tune pick --max-compiles 3 --patch ../cure.diff && git apply ../cure.diff");
  EXPECT_THAT(read("a.hip"), HasSubstr("__launch_bounds__(64"));
  EXPECT_THAT(ok(command + "-Rpass-analysis=kernel-resource-usage 2>&1"), HasSubstr("VGPRs Spill: 0"));
}

TEST_F(Tune, FortranIsAdvisedInItsOwnTerms) {
  use_stand_in("nvfortran");
  write("heat.f90", "subroutine relax\n!$acc parallel loop ! holds 90\nend\n");
  commit("start");
  ok("regblame-launch nvfortran -acc -c heat.f90 -o heat.o");
  for (const char* command : {"tune", "explain"})
    EXPECT_THAT(ok(std::string("regblame ") + command + " relax --threads 1024"),
                testing::AllOf(HasSubstr("-gpu=maxregcount:64"), Not(HasSubstr("launch_bounds"))));
}

TEST_F(Tune, TryMarksRelocatableCodeAndTakesASourceForAPattern) {
  build(kernel("k", 20));
  EXPECT_EQ(ask("try --source a.cu --with -rdc=true")["variants"].at(0)["kernels"].at(0)["stage"], "before_link");
}

/// The "program" leaves a trace whose times depend on the edits that it was built with.
class TimedTune : public Sandbox {
 protected:
  TimedTune() {
    use_stand_in("spilling");
    ok("mv ../stand-in/spilling ../stand-in/nvcc");
    write("a.cu",
          "/*\nkernel _Z1aPf 56\nkernel _Z1bPf 56\n*/\nstatic __global__ void a(float*) {}\nstatic __global__ void "
          "b(float*) {}\nvoid go() { a<<<1, 512>>>(0); b<<<1, 512>>>(0); }\n");
    write(".gitignore", "*.o\nbuilt\n");
    environment_["RUNS"] = scratch_.path() / "runs";
  }

  /// `script` sets $a and $b, in nanoseconds. It can use "has TEXT", and $run, the number of this run.
  json timed(const std::string& script) {
    write("program",
          "#!/bin/bash\nhas() { grep -qF \"$1\" built; }\necho >>$RUNS; run=$(wc -l <$RUNS); a=100000 b=100000\n" +
              script +
              "\n{ echo gpu 0 80 GPU; echo kernel 0 56 0 512 0 10 $a 0 _Z1aPf; [ -z $b ] || echo kernel 0 56 0 512 0 "
              "10 $b 0 _Z1bPf; } >$REGBLAME_TRACE_FOLDER/1.trace\n");
    ok("chmod +x program");
    commit("start");
    const std::string command = "'nvcc -arch=sm_80 -c a.cu && cp a.cu built'";
    return json::parse(
        ok("regblame tune --json --patch ../cure.diff --command " + command + " -- ./program"))["timing"];
  }
};

TEST_F(TimedTune, EachKernelGetsItsOwnBestInAHandfulOfBuilds) {
  const json timing = timed(
      "has '(512, 3) a' && a=90000; has '(512, 4) a' && a=80000; has '(40) b' && b=70000; a=$((a + run % 3 * 300))");
  EXPECT_THAT(each(timing["kernels"], "text"), ElementsAre("__launch_bounds__(512, 4)", "__maxnreg__(40)"));
  EXPECT_NEAR(timing["total"]["gain"].get<double>(), 0.25, 0.01);
  EXPECT_LE(timing["builds"], 8);
  EXPECT_EQ(ok("git apply ../cure.diff && git diff --shortstat; ls $TMPDIR; ls .git/regblame 2>/dev/null || true"),
            " 1 file changed, 2 insertions(+), 2 deletions(-)\n");
}

TEST_F(TimedTune, NoiseIsNoGainNorIsAMachineThatGrewFaster) {
  const json timing =
      timed("a=$((100000 + run * 7919 % 13 * 3000)); has '(512, 3) a' && a=$((a - 4000)); ((run > 4)) && b=60000");
  EXPECT_THAT(each(timing["kernels"], "gain"), ElementsAre(nullptr, nullptr));
  EXPECT_EQ(timing["total"]["gain"], nullptr);
  EXPECT_FALSE(exists("../cure.diff"));
}

TEST_F(TimedTune, ACandidateThatBreaksTheProgramIsDroppedAlone) {
  const json timing = timed(
      "has '(512, 3) a' && exit 3; has '(512, 3) b' && b=50000; has '(512, 4) b' && b=; has '(40) a' && sleep 60");
  EXPECT_THAT(timing["dropped"], ElementsAre(HasSubstr("for a: the program exits with status 3"),
                                             HasSubstr("for b: the program launches other kernels"),
                                             HasSubstr("for a: the program had not ended")));
  EXPECT_THAT(each(timing["kernels"], "text"), ElementsAre(nullptr, "__launch_bounds__(512, 3)"));
}

TEST_F(TimedTune, WithNoGpuItSaysSoAndCompiles) {
  commit("start");
  const system::Outcome outcome = sh("regblame tune --command 'nvcc -arch=sm_80 -c a.cu' -- false");
  EXPECT_THAT(outcome.err, HasSubstr("nothing was timed"));
  EXPECT_THAT(outcome.out, HasSubstr("__launch_bounds__(512, 3)"));
}

TEST_F(TimedTune, AnInterruptLeavesNoFileAndNoProcess) {
  commit("start");
  ok("regblame tune --command 'nvcc -arch=sm_80 -c a.cu' -- sh -c 'echo $$ >$RUNS; exec sleep 60' & until [ -s $RUNS "
     "]; do sleep 0.02; done; kill -TERM $!; wait; ! kill -0 $(cat $RUNS)");
  EXPECT_EQ(ok("ls $TMPDIR"), "");
}

}  // namespace
}  // namespace regblame::test
