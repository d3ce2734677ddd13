// Replays of units that read other repositories, or that were built in unusual checkouts.

#include "tests/support/sandbox.hpp"

namespace regblame::test {
namespace {

class ReplayPlaces : public Sandbox {
 protected:
  ReplayPlaces() { simulate_nvcc(); }

  /// Five tagged commits, of which v3 makes the size grow. Returns that one.
  std::string make_library() {
    ok("git init -q ../library");
    for (int number = 1; number <= 5; ++number) {
      write("../library/include/size.h", std::string("#define SIZE ") + (number < 3 ? "10" : "40") +
                                             "\n\n#define STEP " + std::to_string(number) + "\n");
      ok("cd ../library && git add . && git commit -qm change && git tag v" + std::to_string(number));
    }
    write("a.cu", "#include <size.h>\n" + kernel("k", "SIZE"));
    return std::string(trim(ok("git -C ../library rev-parse v3")));
  }

  /// Two commits, each built by `build`.
  void grow(const std::string& build) {
    write("lib/a.cu", "#include \"lib/size.h\"\n" + kernel("k", "SIZE"));
    for (const std::string size : {"10", "40"}) {
      write("lib/size.h", "#define SIZE " + size + "\n");
      commit(size);
      ok(build);
    }
  }

  std::vector<json> guilty_files() { return each(ask("bisect k")["findings"].at(0)["hunks"], "file"); }

  const std::string plain_build_ = "regblame-launch nvcc -arch=sm_80 -I. -c lib/a.cu -o a.o";
};

TEST_F(ReplayPlaces, ASubmodulesOwnCommitIsNamed) {
  const std::string guilty = make_library();
  ok("git submodule add -q ../library lib");
  for (const std::string tag : {"v1", "v5"}) {
    ok("git -C lib checkout -q " + tag);
    commit(tag);
    compile("-Ilib/include a.cu");
  }
  const json finding = ask("bisect k")["findings"].at(0);
  EXPECT_EQ(finding["commit"], head());
  EXPECT_EQ(finding["upstream"]["commit"], guilty);
  EXPECT_THAT(each(finding["hunks"], "patch"), ElementsAre("-#define SIZE 10\n+#define SIZE 40\n"));
  EXPECT_THAT(ok("regblame blame"), HasSubstr("there, commit " + guilty.substr(0, 7)));
}

TEST_F(ReplayPlaces, SoIsThatOfARepositoryWhichCMakeFetches) {
  use_real_nvcc();
  const std::string guilty = make_library();
  std::string bump;
  for (const std::string tag : {"v1", "v2", "v4", "v5"}) {
    write("CMakeLists.txt",
          "cmake_minimum_required(VERSION 3.25)\nproject(p CUDA)\ninclude(FetchContent)\n"
          "FetchContent_Declare(lib GIT_REPOSITORY \"${CMAKE_SOURCE_DIR}/../library\" GIT_TAG " +
              tag +
              ")\n"
              "FetchContent_MakeAvailable(lib)\nadd_library(a OBJECT a.cu)\n"
              "target_include_directories(a PRIVATE \"${lib_SOURCE_DIR}/include\")\n");
    const std::string id = commit(tag);
    if (tag == "v4") bump = id;
    if (tag == "v1" || tag == "v5")
      ok("cmake -B build -G Ninja -DCMAKE_CUDA_ARCHITECTURES=80 -DCMAKE_CUDA_COMPILER_LAUNCHER=regblame-launch && "
         "cmake --build build");
  }
  const json finding = ask("bisect k")["findings"].at(0);
  EXPECT_EQ(finding["commit"], bump);
  EXPECT_EQ(finding["upstream"]["commit"], guilty);
  EXPECT_THAT(each(finding["hunks"], "file"), ElementsAre("build/_deps/lib-src/include/size.h"));
  EXPECT_EQ(ask("blame")["findings"].at(0)["commit"], bump);
}

TEST_F(ReplayPlaces, ATreeOfLinksMayBeGone) {
  grow("mkdir -p ../sandbox/lib && ln -s \"$PWD\"/lib/* ../sandbox/lib && (cd ../sandbox && " + plain_build_ +
       ") && rm -r ../sandbox");
  EXPECT_THAT(guilty_files(), ElementsAre("lib/size.h"));
}

TEST_F(ReplayPlaces, ACompilerScriptGetsTheVariablesThatItNamesButNoSecret) {
  use_real_nvcc();
  write("../bin/nvcc",
        "#!/bin/sh\n: $MY_TOKEN\nexec " + shell_word(REGBLAME_NVCC) + " -ccbin \"${HOST_CXX}\" \"$@\"\n");
  ok("chmod +x ../bin/nvcc");
  grow("MY_TOKEN=hunter2 HOST_CXX=g++ PATH=$PWD/../bin:$PATH " + plain_build_);
  EXPECT_THAT(guilty_files(), ElementsAre("lib/size.h"));
  EXPECT_EQ(sh("grep -r hunter2 .git").status, 1);
}

TEST_F(ReplayPlaces, NothingThatTheUnitDoesNotReadIsFetched) {
  // A filter of that name stands for Git LFS, and fails as that does with no server.
  write(".gitattributes", "*.bin filter=lfs\n");
  write("weights.bin", "pointer\n");
  write("other/b.h", "\n");
  grow(plain_build_);
  ok("git config filter.lfs.smudge false && git config filter.lfs.clean cat && git config filter.lfs.required true");
  EXPECT_THAT(guilty_files(), ElementsAre("lib/size.h"));

  ok("git sparse-checkout set lib && rm -r .git/regblame && git config --remove-section filter.lfs");
  ok("id=$(git rev-parse HEAD:other/b.h) && rm -f .git/objects/${id:0:2}/${id:2} && " + plain_build_);
  EXPECT_EQ(ask("backfill HEAD")["measured"], 1);
}

TEST_F(ReplayPlaces, AnOldCommitMayReadAFileOfAnotherKind) {
  write("size.table", "#define SIZE 10\n");
  write("a.cu", "#include \"size.table\"\n" + kernel("k", "SIZE"));
  commit("start");
  const std::int64_t old_registers = bare_registers("a.cu");
  write("a.cu", kernel("k", 40));
  commit("grow");
  compile("a.cu");
  ok("regblame backfill HEAD");
  EXPECT_EQ(registers("k", "HEAD~"), old_registers);
}

TEST_F(ReplayPlaces, InAReftableRepositoryTheScratchCheckoutHasAHead) {
  const fs::path newer = fs::path(REGBLAME_SOURCE_DIR) / ".tools/git/bin";
  REGBLAME_NEEDS(system::is_present(newer / "git"), "a newer git");
  environment_["PATH"] = newer.string() + ":" + environment_["PATH"];
  ok("rm -rf .git && git init -q --ref-format=reftable");
  grow("true");
  ok("regblame backfill HEAD~ --command 'git describe --always && " + plain_build_ + "'");
  EXPECT_EQ(ask("show HEAD~")["kernels"].size(), 1);
}

TEST_F(ReplayPlaces, ALinkThatFailsOnARegisterCapIsBisected) {
  use_real_nvcc();
  write("step.cu",
        "__device__ void field(volatile float*);\n__global__ void __launch_bounds__(1024, 2) step(float* p) { "
        "field(p); }\n");
  const std::string build =
      "n='regblame-launch nvcc -arch=sm_80'; $n -dc field.cu && $n -dc step.cu && $n -dlink field.o step.o -o link.o";
  for (const int size : {4, 80}) {
    write("field.cu", replace_all(kernel("field", size), "__global__", "__device__"));
    commit("size");
    EXPECT_EQ(sh(build).status != 0, size == 80);
  }
  const json finding = ask("bisect step")["findings"].at(0);
  EXPECT_EQ(finding["commit"], head());
  EXPECT_THAT(each(finding["hunks"], "file"), testing::AllOf(Not(IsEmpty()), testing::Each("field.cu")));
}

}  // namespace
}  // namespace regblame::test
