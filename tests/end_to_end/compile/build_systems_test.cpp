// Caches, Meson, links named nvcc, Ninja trees with no module, scan and doctor.

#include "tests/support/sandbox.hpp"

namespace regblame::test {
namespace {

class BuildSystems : public Sandbox {
 protected:
  BuildSystems() { write("a.cu", kernel("k", 40)); }
  void write_cmake(const std::string& lines) {
    write("CMakeLists.txt", "cmake_minimum_required(VERSION 3.25)\nproject(p CUDA)\n" + lines + "\n");
  }
  std::vector<json> problems() { return each(json::parse(sh("regblame doctor --json").out)["problems"], "code"); }

  void expect_hit_recorded_and_judged(const std::string& compile, const std::string& count_hits) {
    ok(compile + " && rm -r a.o .git/regblame");
    EXPECT_EQ(ok(compile + " 2>&1"), "");
    EXPECT_EQ(registers("k"), bare_registers("a.cu"));
    EXPECT_EQ(sh("REGBLAME_MAX_REGISTERS=16 " + compile).status, 1);
    EXPECT_EQ(trim(ok(count_hits)), "2");
  }
};

constexpr const char* ccache_hits =
    "ccache --print-stats | awk '/^(direct|preprocessed)_cache_hit/ { n += $2 } END { print n }'";

TEST_F(BuildSystems, CcacheStaysCachedAndEachHitIsRecordedAndJudged) {
  expect_hit_recorded_and_judged("regblame-launch ccache nvcc -arch=sm_80 -c a.cu -o a.o", ccache_hits);
}

TEST_F(BuildSystems, SoDoesSccache) {
  environment_["SCCACHE_SERVER_PORT"] = std::to_string(20000 + ::getpid() % 10000);
  environment_["SCCACHE_IDLE_TIMEOUT"] = "60";
  expect_hit_recorded_and_judged("regblame-launch sccache nvcc -gencode=arch=compute_80,code=sm_80 -c a.cu -o a.o",
                                 "sccache --stop-server | awk '/^Cache hits  / { print $3 }'");
}

TEST_F(BuildSystems, ALinkNamedNvccDoesNotLoopWithCcachesOwn) {
  ok("mkdir ../ours ../theirs && ln -s $(which regblame-launch) ../ours/nvcc && ln -s $(which ccache) ../theirs/nvcc");
  expect_hit_recorded_and_judged("PATH=$HOME/../ours:$HOME/../theirs:$PATH nvcc -arch=sm_80 -c a.cu -o a.o",
                                 ccache_hits);
}

TEST_F(BuildSystems, MesonTakesTheLauncherInANativeFile) {
  write("meson.build", "project('p', 'cuda')\nexecutable('p', 'a.cu', cuda_args: ['-arch=sm_80'])\n");
  write("a.cu", read("a.cu") + "int main() {}\n");
  write("regblame.ini", "[binaries]\ncuda = ['regblame-launch', 'nvcc']\n");
  commit("start");
  ok("meson setup --buildtype=release --native-file regblame.ini ../outside && ninja -C ../outside");
  const json shown = ask("show HEAD");
  EXPECT_EQ(shown["build"], "../outside");
  EXPECT_EQ(usage_in(shown["kernels"]), bare("a.cu"));
  EXPECT_THAT(shown["unmeasured"], IsEmpty());
}

TEST_F(BuildSystems, ANinjaTreeTellsUnchangedFromRemovedFromNeverMeasured) {
  write("b.cu", kernel("dropped", 4));
  write("c.cu", kernel("never", 4));
  // The rule that PyTorch writes, with PYTORCH_NVCC as the compiler.
  const std::string rule =
      "nvcc = regblame-launch nvcc\nrule cuda\n  depfile = $out.d\n  deps = gcc\n"
      "  command = $nvcc --generate-dependencies-with-compile --dependency-output $out.d -arch=sm_80 -c $in -o "
      "$out\nbuild a.o: cuda a.cu\n";
  write("build.ninja", rule + "build b.o: cuda b.cu\n");
  ok("echo '.ninja*' > .gitignore");
  commit("start");
  ok("ninja");
  write("build.ninja", rule + "build c.o: cuda c.cu\n");
  const std::string logs = ok("cksum .ninja_*");
  const json shown = ask("show");
  EXPECT_THAT(each(shown["kernels"], "name"), ElementsAre("k"));
  EXPECT_EQ(shown["kernels"][0]["basis"], "measured");
  EXPECT_THAT(each(shown["unmeasured"], "source"), ElementsAre("c.cu"));
  EXPECT_THAT(each(ask("diff")["changes"], "before/name"), ElementsAre("dropped"));
  EXPECT_THAT(ask("doctor", 2)["units"].at(0)["headers"], Contains(HasSubstr("cuda_runtime.h")));
  EXPECT_EQ(ok("cksum .ninja_*"), logs);
}

TEST_F(BuildSystems, ScanMeasuresATreeWithItsLinkAndWritesNothingThere) {
  write("inner.cu", replace_all(kernel("inner", 60), "__global__", "__device__"));
  write("outer.cu",
        "__device__ void inner(volatile float*);\n__global__ void outer(float* p) { inner(p); }\nint main() { "
        "outer<<<1, 1>>>(nullptr); }\n");
  write_cmake(
      "add_library(a OBJECT a.cu)\nset(CMAKE_CUDA_SEPARABLE_COMPILATION ON)\nadd_library(inner "
      "inner.cu)\nadd_executable(p outer.cu)\ntarget_link_libraries(p inner)");
  commit("start");
  ok("cmake -B build -G Ninja -DCMAKE_CUDA_ARCHITECTURES=80");
  const std::string build_entry = "find build -type f -exec cksum {} + | sort";
  const std::string before = ok(build_entry);
  EXPECT_THAT(problems(), testing::IsSupersetOf({"no_launcher", "device_link", "empty"}));
  const json scanned = ask("scan build");
  EXPECT_EQ(ok(build_entry), before);
  EXPECT_THAT(each(scanned["kernels"], "stage"), ElementsAre("final", "final"));
  EXPECT_EQ(registers("k", "HEAD"), bare_registers("a.cu"));
  EXPECT_GT(registers("outer", "HEAD"), 60);
}

TEST_F(BuildSystems, DoctorNamesAMakefileTreeThatWasBuiltAlreadyAndScanReadsItsCommands) {
  write_cmake("add_library(a OBJECT a.cu)");
  ok("cmake -B build -DCMAKE_CUDA_ARCHITECTURES=80 -DCMAKE_EXPORT_COMPILE_COMMANDS=ON && cmake --build build");
  ok("cmake -B build -DCMAKE_CUDA_COMPILER_LAUNCHER=regblame-launch && cmake --build build");
  EXPECT_THAT(problems(), Contains("already_built"));
  EXPECT_EQ(usage_in(ask("scan build")["kernels"]), bare("a.cu"));
  EXPECT_EQ(sh("regblame doctor").status, 0);

  ok("cmake -B build '-DCMAKE_CUDA_COMPILER_LAUNCHER=ccache;regblame-launch' -DCMAKE_CUDA_ARCHITECTURES=80-virtual && "
     "cmake --build build");
  EXPECT_THAT(problems(), testing::IsSupersetOf({"cache_order", "ptx_only"}));
  EXPECT_THAT(sh("regblame doctor").out, HasSubstr("1 compile went unrecorded: no machine code"));
}

}  // namespace
}  // namespace regblame::test
