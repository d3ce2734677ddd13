// Scripts, caches and watchers that stand between a build and nvcc.

#include "tests/support/sandbox.hpp"

namespace regblame::test {
namespace {

class Wrappers : public Sandbox {
 protected:
  Wrappers() { write("a.cpp", kernel("k", 20)); }

  void add_script(const std::string& name, const std::string& body) {
    write("../bin/" + name, "#!/bin/bash\n" + body + "\n");
    ok("chmod +x ../bin/" + name);
    environment_["PATH"] = (scratch_.path() / "bin").string() + ":" + environment_["PATH"];
  }

  /// As Kokkos's does, it takes gcc's options, gives the host compiler those that it does not know, and has --show.
  void add_translating_wrapper() {
    add_script("nvcc_wrapper", R"(run=exec words=(nvcc -arch=sm_80)
while (($#)); do
  case $1 in
    --show | --nvcc-wrapper-show) run=echo ;;
    -o | -MF | -MT) words+=("$1" "$2") && shift ;;
    --version | -c | -MD | -D* | -Xptxas=*) words+=("$1") ;;
    *.cpp) words+=(-x cu "$1") ;;
    *) words+=(-Xcompiler "$1") ;;
  esac
  shift
done
$run "${words[@]}")");
  }

  void expect_measured_and_bisected(const std::string& compiler) {
    const std::string build = "regblame-launch " + compiler + " -c a.cpp -o a.o 2>&1";
    commit("start");
    EXPECT_EQ(ok(build), "");
    write("a.cpp", kernel("k", 60));
    const std::string grown = commit("more");
    ok(build);
    EXPECT_EQ(usage_in(ask("show")["kernels"]), bare("-x cu a.cpp"));
    const json finding = ask("bisect k")["findings"].at(0);
    EXPECT_EQ(finding["commit"], grown);
    EXPECT_EQ(finding["verdict"], "single");
    EXPECT_EQ(sh("REGBLAME_MAX_REGISTERS=16 " + build).status, 1);
  }
};

TEST_F(Wrappers, OneThatHandsItsArgumentsOn) {
  add_script("hipcc", R"(exec nvcc -x cu "$@")");
  expect_measured_and_bisected("hipcc -arch=sm_80");
}

TEST_F(Wrappers, MpicxxInFrontOfOneThatTranslates) {
  add_translating_wrapper();
  add_script("mpicxx", R"([[ $1 != -show ]] || { shift && exec echo nvcc_wrapper -DMPI "$@"; }
exec nvcc_wrapper -DMPI "$@")");
  expect_measured_and_bisected("mpicxx -fno-common");
}

TEST_F(Wrappers, AHostCompileBehindOneIsNoUnit) {
  write("a.cpp", "int main() {}\n");
  add_script("mpicxx", R"(exec nvcc "$@")");
  add_script("mpicc", R"(exec g++ "$@")");
  EXPECT_EQ(ok("for name in mpicxx mpicc; do REGBLAME_MAX_REGISTERS=1 regblame-launch $name -c a.cpp 2>&1; done"), "");
  EXPECT_THAT(ask("show")["unmeasured"], IsEmpty());
}

TEST_F(Wrappers, ItsUnitsAreKnownInANinjaTree) {
  add_translating_wrapper();
  write("b.cpp", spilling_kernel("big", 64));
  write("build/build.ninja",
        "rule cxx\n  command = $launcher nvcc_wrapper -c $in -o $out\nbuild a.o: cxx ../a.cpp\n  launcher = "
        "regblame-launch\nbuild b.o: cxx ../b.cpp\n");
  write("regblame.toml", "[[budget]]\nspill_bytes = 0\n");
  ok("ninja -C build");
  EXPECT_THAT(each(ask("check", 2)["unmeasured"], "source"), ElementsAre("b.cpp"));
  ok("regblame scan build");
  EXPECT_THAT(each(ask("check", 1)["violations"], "kernel/name"), ElementsAre("big"));
}

TEST_F(Wrappers, AFileThatIsOnlyNamedLikeOneIsNeverRun) {
  add_script("mpicxx", "touch \"$TMPDIR/ran\"");
  write("build/build.ninja", "rule copy\n  command = cp mpicxx $out\nbuild installed: copy\n");
  ok("regblame-launch nvcc -arch=sm_80 -x cu -c a.cpp -o build/a.o && regblame show");
  EXPECT_FALSE(exists("../tmp/ran"));
}

TEST_F(Wrappers, ACacheThatRunsTheLauncherIsMentionedOnce) {
  const std::string compile = "regblame-launch $(which nvcc) -arch=sm_80 -x cu -c a.cpp -o a.o 2>&1";
  EXPECT_EQ(ok("CCACHE_DISABLE=1 bash -c " + shell_word(compile + "; true")), "");
  EXPECT_THAT(ok("ccache " + compile), HasSubstr("the cache runs regblame-launch"));
  EXPECT_EQ(ok("ccache " + compile), "");
}

TEST_F(Wrappers, BearSeesTheCompile) {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  ok("regblame daemon start");  // this launcher is not static; docs/builds.md says what that means under Bear
#endif
  write("k.cu", kernel("k", 8));
  ok("bear -- sh -c 'regblame-launch nvcc -arch=sm_80 -c k.cu -o k.o'");
  EXPECT_THAT(each(json::parse(read("compile_commands.json")), "file"), Contains((project_ / "k.cu").string()));
  EXPECT_EQ(usage_in(ask("show")["kernels"]), bare("k.cu"));
}

TEST_F(Wrappers, DoctorTriesNvccAndAWrapperAndRefusesAHostCompiler) {
  add_script("hipcc", R"(exec nvcc "$@")");
  for (const std::string compiler : {"nvcc", "hipcc"})
    EXPECT_EQ(ask("doctor --compiler " + compiler)["assumptions"].size(), 9);
  EXPECT_THAT(sh("regblame doctor --compiler g++").err, HasSubstr("not a compiler that regblame knows"));
}

TEST_F(Wrappers, AHostCompilersVariablesAreReplayedButForSecrets) {
  write(
      "../spack/g++",
      "#!/bin/sh\n[ -z \"$NEEDS_TOKEN\" ] || [ -n \"$SPACK_TOKEN\" ] || { echo 'a variable is missing' >&2; exit 1; }\n"
      "eval \"compiler=\\$SPACK_$(echo CXX)\"\nexec \"${compiler:?}\" \"$@\"\n");
  write("a.cu", kernel("step", 20));
  commit("start");
  ok("chmod +x ../spack/g++; SPACK_CXX=$(which g++) SPACK_TOKEN=hush1 SPACK_MIRROR=https://a:hush2@example.invalid "
     "regblame-launch nvcc -ccbin=\"$(realpath ../spack/g++)\" -arch=sm_80 -c a.cu");
  ok("regblame explain step");
  EXPECT_EQ(sh("grep -r hush .git/regblame").status, 1);
  EXPECT_THAT(sh("NEEDS_TOKEN=1 regblame explain step 2>&1").out, HasSubstr("the build's environment"));
}

}  // namespace
}  // namespace regblame::test
