// regblame run with no GPU: from the files that its library wrote on one onward, and its refusals.

#include <csignal>

#include "tests/support/sandbox.hpp"

namespace regblame::test {
namespace {

class Runs : public Sandbox {
 protected:
  Runs() {
    ok("cp \"$SOURCES\"/tests/fixtures/h200-run/kernels.cu . && cp -r \"$SOURCES\"/tests/fixtures/h200-run "
       "../recorded");
  }

  void build(const std::string& subject) {
    commit(subject);
    ok("regblame-launch nvcc -arch=sm_90 -c kernels.cu");
  }

  /// A program that leaves the recorded files where the library would. Returns standard error.
  std::string replay(const std::string& options = "", const std::string& edit = "") {
    const system::Outcome outcome =
        sh("regblame run " + options + " -- sh -c 'for f in ../recorded/*.trace; do sed \"" + edit +
           "\" $f >$REGBLAME_TRACE_FOLDER/${f##*/}; done'");
    EXPECT_EQ(outcome.status, 0);
    EXPECT_EQ(outcome.out, "");
    return outcome.err;
  }

  json shown(const std::string& name, const std::string& where = "") {
    return ask(where + "show --kernel '" + name + "'")["kernels"].at(0);
  }
};

TEST_F(Runs, ProcessesAddUpAndBlocksPerSmAreTheDrivers) {
  build("start");
  const std::string table = replay();
  EXPECT_THAT(table, HasSubstr("3 kernels on NVIDIA H200 (sm_90): 900 launches"));
  for (const char* row : {"hold<60> +7[0-9.]+% +300 .* 512 +1 +25% +registers +2 blocks at 64", "hold<28> .* 96 +16 ",
                          "hold<28> .* 128 +12 ", "hold<28> .* 160 +9 ", "tile [^\n]* 10000 +128 +16 ",
                          "tile [^\n]* 20000 +128 +11 [^\n]*shared", "tile [^\n]* 30000 +128 +7 "})
    EXPECT_THAT(table, testing::ContainsRegex(row));
  const json kernel = shown("hold<28>");
  EXPECT_THAT(each(kernel["launches"], "threads"), UnorderedElementsAre(96, 128, 160));
  EXPECT_THAT(each(kernel["launches"], "count"), ElementsAre(100, 100, 100));
  EXPECT_EQ(kernel["threads_origin"], "run");
  EXPECT_EQ(kernel["threads"], 160);
}

TEST_F(Runs, LaunchesFollowAKernelAndTravel) {
  build("start");
  replay();
  ok("sed -i 's/tile(float. p)/tile_v2(float* p, int)/; s/tile<<<\\(.*\\)(p)/tile_v2<<<\\1(p, 0)/' kernels.cu");
  build("rename");
  ok("git init -q --bare ../remote && git remote add origin ../remote && git push -q origin HEAD:main && regblame "
     "push");
  ok("git clone -q -b main ../remote ../clone && cd ../clone && regblame pull && regblame-launch nvcc -arch=sm_86 -c "
     "kernels.cu");
  for (const char* where : {"", "-C ../clone "})
    EXPECT_THAT(each(shown("tile_v2", where)["launches"], "dynamic_shared_bytes"),
                UnorderedElementsAre(10000, 20000, 30000));
}

TEST_F(Runs, AFileFromAnotherNodeIsImportedOnceAndWhatWasNotBuiltHereIsNotOurs) {
  EXPECT_THAT(replay("-o ../launches.jsonl"), HasSubstr("not ours"));
  EXPECT_FALSE(exists(".git/regblame/history.db"));
  build("start");
  ok("regblame import ../launches.jsonl && regblame import ../launches.jsonl");
  EXPECT_THAT(each(shown("hold<60>")["launches"], "count"), ElementsAre(300));
}

TEST_F(Runs, TimeBeforeAndAfterIsShownAndNeverJudged) {
  build("start");
  replay();
  ok("git checkout -qb change && sed -i 's/p.threadIdx.x. = s.0.;/p[threadIdx.x] = s[0] * s[9] + p[99] * p[98] * p[97] "
     "* p[96];/' kernels.cu");
  build("grow");
  // Ten times the time, with the registers that the driver would now give.
  replay("", "/_Z4tile/s/^kernel 0 [0-9]* \\([0-9]* [0-9]* [0-9]* [0-9]* [0-9]*\\)/kernel 0 " +
                 shown("tile")["registers"].dump() + " \\10/");
  EXPECT_THAT(ok("regblame check --base HEAD~"),
              testing::ContainsRegex("a launch took 9[0-9]+ ns \\+- .* -> 9[0-9.]* us \\+- .* on NVIDIA H200"));
}

TEST_F(Runs, OfTwoLossesThatWithMoreOfTheTimeComesFirst) {
  build("start");
  replay();
  // tile grows by more, and has less of the time.
  std::string source = replace_all(read("kernels.cu"), "N]", "N == 28 ? 60 : N]");
  source = replace_all(source, "i < N;", "i < (N == 28 ? 60 : N);");
  source = replace_all(source, "v[N - 1 - i]", "v[(N == 28 ? 60 : N) - 1 - i]");
  write("kernels.cu",
        replace_all(source, "  __syncthreads();",
                    "  volatile float* q = p;\n  float v[120];\n#pragma unroll\n  for (int i = 0; i < 120; ++i) "
                    "v[i] = q[i];\n#pragma unroll\n  for (int i = 0; i < 120; ++i) q[i] = v[119 - i];"));
  build("grow");
  EXPECT_THAT(each(ask("blame")["findings"], "after/name"), ElementsAre("hold<28>", "tile"));
  EXPECT_THAT(ok("regblame blame"), HasSubstr("% of GPU time in a run of another version"));
}

TEST_F(Runs, ARuleIsHeldAtEverySizeThatWasRunAlsoInTheCompile) {
  build("start");
  replay();
  write("regblame.toml", "[[budget]]\nkernel = \"tile\"\nmin_blocks_per_sm = 8\n");
  EXPECT_EQ(ask("check", 1)["violations"].at(0)["value"], 7);
  EXPECT_THAT(sh("regblame-launch nvcc -arch=sm_90 -c kernels.cu").err, HasSubstr("error: tile fits 7 blocks"));
}

TEST_F(Runs, TheProgramsStreamsStatusAndSignalsAreItsOwn) {
  const system::Outcome outcome = sh("echo in | regblame run -- sh -c 'cat; echo \"$1\" >&2; exit 7' - --json");
  EXPECT_EQ(outcome.status, 7);
  EXPECT_EQ(outcome.out, "in\n");
  EXPECT_THAT(outcome.err, testing::StartsWith("--json\nregblame: note: no launch is recorded: "));
  EXPECT_EQ(sh("exec regblame run -- sh -c 'kill -SEGV $$'").signal, SIGSEGV);
  EXPECT_EQ(sh("regblame run -- sh -c 'trap \"exit 9\" USR1; touch ready; while :; do sleep 0.02; done' & "
               "until [ -e ready ]; do sleep 0.02; done; kill -USR1 $!; wait $!")
                .status,
            9);
  EXPECT_EQ(sh("regblame run -- ./no-such-program").status, 127);
}

TEST_F(Runs, BesideAnotherProfilerTheProgramRunsUntouched) {
  const system::Outcome outcome = sh("CUDA_INJECTION64_PATH=/other.so regblame run -- printenv CUDA_INJECTION64_PATH");
  EXPECT_EQ(outcome.out, "/other.so\n");
  EXPECT_THAT(outcome.err, HasSubstr("another profiler is attached"));
}

TEST_F(Runs, WithNoCuptiTheLibrarySaysSoAndTheProgramGoesOn) {
  write("driver.c",
        "#include <dlfcn.h>\n#include <stdlib.h>\nint main(void) {\n"
        "  void* library = dlopen(getenv(\"CUDA_INJECTION64_PATH\"), RTLD_NOW);\n"
        "  return ((int (*)(void))dlsym(library, \"InitializeInjection\"))() + 4;\n}\n");
  const system::Outcome outcome = sh("gcc driver.c -o driver -ldl && REGBLAME_CUPTI=/none.so regblame run -- ./driver");
  EXPECT_EQ(outcome.status, 5);
  EXPECT_THAT(outcome.err, HasSubstr("CUPTI was not found"));
}

TEST_F(Runs, OurKernelRecordIsTheStartOfCuptis) {
  std::string source =
      "#include <cupti.h>\n#include <cstddef>\n#include \"trace/cupti.hpp\"\nusing Own = "
      "regblame::trace::KernelRecord;\n"
      "static_assert(regblame::trace::concurrent_kernel_kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);\n";
  for (const char* pair :
       {"registers registersPerThread", "start start", "end end", "device deviceId", "block blockX",
        "static_shared_bytes staticSharedMemory", "dynamic_shared_bytes dynamicSharedMemory", "name name"}) {
    const Strings names = split(pair, " ");
    source += "static_assert(offsetof(Own, " + names[0] + ") == offsetof(CUpti_ActivityKernel9, " + names[1] + "));\n";
  }
  write("header.cpp", "#include <cupti.h>\n");
  if (sh("nvcc -c header.cpp").status != 0) GTEST_SKIP() << "this toolkit has no CUPTI headers";
  write("layout.cpp", source);
  ok("nvcc -I\"$SOURCES\" -std=c++17 -c layout.cpp");
}

/// With a stand-in compiler, and a trace that says how `k` ran.
class RunsOfOtherCode : public Sandbox {
 protected:
  RunsOfOtherCode() {
    use_stand_in("spilling");
    ok("mv ../stand-in/spilling ../stand-in/nvcc");
    write("regblame.toml", "[[budget]]\nmin_blocks_per_sm = 1\n");
  }

  system::Outcome build(const std::string& file, int registers, const std::string& launch) {
    write(file, "/*\nkernel _Z1kPf " + std::to_string(registers) +
                    "\n*/\n__global__ void k(float*) {}\nvoid go(int n) { " + launch + " }\n");
    return sh("regblame-launch nvcc -arch=sm_80 -c " + file);
  }

  void run(int registers, int threads, int shared = 0) {
    write("../trace", "gpu 0 80 GPU\nkernel 0 " + std::to_string(registers) + " 0 " + std::to_string(threads) + " " +
                          std::to_string(shared) + " 9 900 1 _Z1kPf\n");
    ok("regblame run -- sh -c 'cp ../trace $REGBLAME_TRACE_FOLDER/1.trace' nsys");
  }
};

TEST_F(RunsOfOtherCode, OneOfAnExperimentFailsNoBuild) {
  build("a.cu", 64, "k<<<1, n>>>(0);");
  run(64, 1024);
  EXPECT_EQ(ask("show")["kernels"].at(0)["threads"], 1024);
  EXPECT_EQ(build("a.cu", 72, "k<<<1, n>>>(0);").status, 0);
  ask("check");
}

TEST_F(RunsOfOtherCode, AnOldOneYieldsToTheSitesAndTheirSharedMemory) {
  build("a.cu", 64, "k<<<1, 128, n>>>(0);");
  run(64, 128, 160'000);
  write("regblame.toml", "[[budget]]\nmin_blocks_per_sm = 2\n");
  ask("check", 1);
  EXPECT_EQ(build("a.cu", 64, "k<<<1, 128>>>(0);").status, 0);
  EXPECT_THAT(build("a.cu", 72, "k<<<1, 128>>>(0); k<<<1, 1024>>>(0);").err, HasSubstr("1024 threads"));
}

TEST_F(RunsOfOtherCode, OneOfAnotherBinaryNeitherHidesASiteNorOverrulesIt) {
  build("a.cu", 72, "if (n) k<<<1, 128>>>(0); else k<<<1, 1024>>>(0);");
  run(72, 128);
  ask("check", 1);
  build("a.cu", 72, "k<<<1, 64>>>(0);");
  run(72, 1024);
  ask("check");
}

TEST_F(RunsOfOtherCode, AKernelOfTheSameNameInAnotherFileKeepsItsOwnSize) {
  build("a.cu", 32, "k<<<1, n>>>(0);");
  build("b.cu", 128, "k<<<1, n>>>(0);");
  run(32, 1024);
  EXPECT_EQ(ask("show --source a.cu")["kernels"].at(0)["threads"], 1024);
  EXPECT_EQ(ask("show --source b.cu")["kernels"].at(0)["threads"], nullptr);
  ask("check");
}

TEST_F(Runs, AProfilerIsKnownBehindALauncher) {
  write("../bin/nsys", "#!/bin/sh\n");
  EXPECT_THAT(sh("chmod +x ../bin/nsys; regblame run -- env A=1 ../bin/nsys profile true").err,
              HasSubstr("another profiler"));
  EXPECT_THAT(sh("regblame run -- true ../bin/nsys").err, Not(HasSubstr("another profiler")));
}

}  // namespace
}  // namespace regblame::test
