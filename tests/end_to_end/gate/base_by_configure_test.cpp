// check --configure, in a clone that was never built: only the units whose keys differ are compiled.

#include "tests/support/pull_request.hpp"

namespace regblame::test {
namespace {

/// The real CMake and build tool, with the stand-in compiler in custom commands.
class ListedUnits : public PullRequest {
 protected:
  ListedUnits() {
    write("CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.25)
project(p NONE)
file(STRINGS tuning.h size)
file(GLOB sources RELATIVE ${CMAKE_SOURCE_DIR} *.cu)
foreach(source ${sources})
  add_custom_command(OUTPUT ${source}.o VERBATIM
                     COMMAND nvcc -DX=${size} -I${CMAKE_SOURCE_DIR}/other -c ${CMAKE_SOURCE_DIR}/${source} -o ${source}.o)
  list(APPEND objects ${source}.o)
endforeach()
add_custom_target(kernels ALL DEPENDS ${objects})
)");
    write("tuning.h", "0\n");
    write("n.h", "#define N 0\n");
    write("a.cu", "#include \"n.h\"\nkernel a 100 N X\n");
    write("b.cu", "kernel b 100\n");
  }

  void append(const std::string& path, const std::string& text) { write(path, read(path) + text + "\n"); }

  const std::string configure_ = "--configure 'cmake -B build -G Ninja'";
};

TEST_F(ListedUnits, AChangedUnitCostsTwoCompilesOnceAndAnyOtherFileNone) {
  branch();
  write("README.md", "words");
  write("shader.comp", "text");
  append("CMakeLists.txt", "# a comment");
  commit("no GPU code");
  EXPECT_THAT(ok("regblame check --base main " + configure_), HasSubstr("2 GPU sources, 0 changed; 0 compiles"));
  EXPECT_THAT(compiled(), IsEmpty());
  write("n.h", "#define N 9\n");
  const json answer = ask("check --base main " + configure_, 1);
  EXPECT_EQ(answer["compiles"], 2);
  EXPECT_EQ(answer["assumption"], nullptr);
  EXPECT_THAT(compiled(), ElementsAre("a.cu", "a.cu"));
  EXPECT_THAT(violations(configure_, 1), ElementsAre("error spill_bytes"));
  EXPECT_THAT(compiled(), IsEmpty());
  EXPECT_THAT(each(ask("check", 2)["unmeasured"], "source"), ElementsAre("b.cu"));
  EXPECT_EQ(ok("git status --porcelain --ignored"), " M n.h\n");
}

TEST_F(ListedUnits, AFlagFromAHeaderANewSourceAndAMovedKernelAreSeen) {
  write("c.cu", "kernel c 32\n");
  branch();
  write("tuning.h", "9\n");
  EXPECT_THAT(violations(configure_, 1), ElementsAre("error spill_bytes"));
  write("tuning.h", "0\n");
  ok("git mv c.cu d.cu && echo 'kernel c 90' >d.cu");
  EXPECT_THAT(violations(configure_, 1), ElementsAre("error min_blocks_per_sm"));
}

TEST_F(ListedUnits, AHeaderThatHidAnotherOrWasProbedForIsSeenToGo) {
  write("other/n.h", "#define N 9\n");
  write("small.h", "\n");
  write("b.cu", "#define Y 9\n#if __has_include(\"small.h\") Y 0\nkernel b 100 Y\n");
  branch();
  ok("git rm -q n.h small.h");
  for (int run = 0; run < 2; ++run)
    EXPECT_THAT(violations(configure_, 1), ElementsAre("error spill_bytes", "error spill_bytes")) << run;
}

TEST_F(ListedUnits, BudgetsHoldForChangedUnitsAndForAllWhenTheyChange) {
  write("regblame.toml", "[[budget]]\nregisters = 64\n");
  branch();
  write("a.cu", "kernel a 20\n");
  EXPECT_THAT(violations(configure_, 0), IsEmpty());
  write("regblame.toml", "[[budget]]\nregisters = 65\n");
  EXPECT_THAT(violations(configure_, 1), ElementsAre("error registers"));
  ok("regblame accept --base main " + configure_);
  EXPECT_EQ(ask("check --base main " + configure_)["accepted"].size(), 1);
}

TEST_F(ListedUnits, SourcesOutsideThePolicyAreNotCompiledAndAGlobThatMatchesNoneIsNamed) {
  write("regblame.toml", "[base]\nsources = ['b.cu']\n");
  branch();
  write("tuning.h", "9\n");
  EXPECT_THAT(ok("regblame check --base main " + configure_), HasSubstr("2 GPU sources, 1 of them checked, 1 changed"));
  EXPECT_THAT(compiled(), ElementsAre("b.cu", "b.cu"));
  write("regblame.toml", "[base]\nsources = ['src/*.cu']\n");
  EXPECT_THAT(why_it_cannot_tell(configure_), HasSubstr("regblame.toml:2: 'src/*.cu' matches no source"));
}

TEST_F(ListedUnits, ACompileThatIsKilledOrFailsGivesNoPass) {
  branch();
  write("b.cu", "kernel b 20\n");
  environment_["STAND_IN_KILL"] = "b.cu";
  EXPECT_THAT(why_it_cannot_tell(configure_), HasSubstr("b.cu"));
  environment_.erase("STAND_IN_KILL");
  EXPECT_THAT(violations(configure_, 0), IsEmpty());
  write("b.cu", "#include \"gone.h\"\n");
  EXPECT_THAT(why_it_cannot_tell(configure_), testing::AllOf(HasSubstr("does not compile"), HasSubstr("gone.h")));
}

TEST_F(ListedUnits, ACommandThatFailsOrLeavesNoTreeOrNoGpuCompileIsNamed) {
  branch();
  EXPECT_THAT(why_it_cannot_tell("--configure 'cmake -B build -S nowhere'"), HasSubstr("nowhere\" does not exist"));
  EXPECT_THAT(why_it_cannot_tell("--configure 'echo all done'"),
              testing::AllOf(HasSubstr("no CMake or Meson tree"), HasSubstr("all done")));
  EXPECT_THAT(why_it_cannot_tell("--configure 'rm *.cu; cmake -B build'"), HasSubstr("no GPU compile"));
  EXPECT_THAT(why_it_cannot_tell("--configure 'cmake -B one; cmake -B two'"), HasSubstr("several trees"));
  EXPECT_THAT(why_it_cannot_tell(configure_ + " --command make"), HasSubstr("not both"));
}

TEST_F(ListedUnits, ACompileThatOnlyTheShellOrAScriptKnowsIsNotTakenForUnchanged) {
  write("more/c.cu", "kernel c 100 Y\n");
  write("more/d.cu", "kernel d 20\n");
  append("CMakeLists.txt",
         R"(add_custom_target(c ALL COMMAND cp ${CMAKE_SOURCE_DIR}/more/c.cu c.cu COMMAND nvcc -c c.cu -o c.o))");
  branch();
  write("more/c.cu", "kernel c 110\n");
  for (const std::string& option : {configure_, std::string("--configure 'cmake -B build'")})
    EXPECT_THAT(violations(option, 1), ElementsAre("error spill_bytes")) << option;
  ok("git checkout -q more && git checkout -q main");
  append("CMakeLists.txt",
         R"(add_custom_target(d ALL COMMAND sh ${CMAKE_SOURCE_DIR}/script.sh ${CMAKE_SOURCE_DIR}/more/d.cu))");
  ok("sed -i '/target(c ALL/d' CMakeLists.txt");
  commit("a script");
  write("more/d.cu", "kernel d 150\n");
  EXPECT_THAT(why_it_cannot_tell(configure_), HasSubstr("more/d.cu goes into a script"));
}

TEST_F(ListedUnits, AnExternalProjectHoldsUpOnlyAChangeToItsOwnFiles) {
  write("inner/CMakeLists.txt", "cmake_minimum_required(VERSION 3.25)\nproject(inner NONE)\n");
  write("inner/size.h", "1");
  append(
      "CMakeLists.txt",
      "include(ExternalProject)\nExternalProject_Add(inner SOURCE_DIR ${CMAKE_SOURCE_DIR}/inner INSTALL_COMMAND \"\")");
  branch();
  for (const std::string& option : {configure_, std::string("--configure 'cmake -B build'")}) {
    write("inner/size.h", "1");
    write("b.cu", "kernel b 20\n");
    EXPECT_THAT(violations(option, 0), IsEmpty()) << option;
    write("inner/size.h", "2");
    EXPECT_THAT(why_it_cannot_tell(option), HasSubstr("'inner' is built as an external project")) << option;
  }
}

TEST_F(ListedUnits, AScriptInFrontOfTheCompilerIsPartOfTheKeyAndHidesNothingFromAWholeBuild) {
  write("front.sh", "exec \"$@\" -DN=0\n");
  write("b.cu", "kernel b 100 N\n");
  ok("sed -i \"s|COMMAND nvcc|COMMAND sh \\${CMAKE_SOURCE_DIR}/front.sh $(command -v nvcc)|; s|VERBATIM|VERBATIM "
     "DEPENDS \\${source}|\" CMakeLists.txt");
  branch();
  write("front.sh", "exec \"$@\" -DN=9\n");
  for (const std::string& option : {configure_, std::string("--command 'cmake -B build -G Ninja && ninja -C build'")})
    EXPECT_THAT(violations(option, 1), ElementsAre("error spill_bytes")) << option;
}

TEST_F(ListedUnits, ADirectoryThatBothSidesWriteToGivesNoPass) {
  const std::string shared = scratch_.path() / "downloads/m.h";
  append("CMakeLists.txt", "configure_file(m.in " + shared + " COPYONLY)");
  ok("sed -i 's|-DX=|-I" + (scratch_.path() / "downloads").string() + " -DX=|' CMakeLists.txt");
  write("m.in", "#define M 0\n");
  write("b.cu", "#include \"m.h\"\nkernel b 100 M\n");
  branch();
  write("m.in", "#define M 9\n");
  EXPECT_THAT(why_it_cannot_tell(configure_), HasSubstr("changed " + shared));
}

TEST_F(ListedUnits, AnArchitectureOrARuleThatMatchesNothingGivesNoPass) {
  write("regblame.toml", "[[budget]]\nkernel = 'b'\nregisters = 100\n");
  branch();
  write("b.cu", "kernel other 100\n");
  EXPECT_THAT(why_it_cannot_tell(configure_), HasSubstr("this rule matched a kernel in the base"));
  EXPECT_THAT(why_it_cannot_tell(configure_ + " --arch sm_90"), HasSubstr("no kernel is built for sm_90"));
  EXPECT_THAT(sh("regblame backfill HEAD --source none " + configure_).err,
              HasSubstr("no source of its build matches"));
}

TEST_F(ListedUnits, AFileThatMovesIntoTheGatedSourcesKeepsItsOldSpills) {
  write("regblame.toml", "[base]\nsources = ['a*.cu']\n");
  write("b.cu", "kernel b 130\n");
  branch();
  ok("git mv b.cu also.cu");
  EXPECT_THAT(violations(configure_, 0), IsEmpty());
}

TEST_F(ListedUnits, ATreeThatReadsTheUsersCheckoutIsRefused) {
  write("other/m.h", "#define M 0\n");
  write("b.cu", "#include \"m.h\"\nkernel b 100 M\n");
  write("CMakeLists.txt",
        replace_all(read("CMakeLists.txt"), "-I${CMAKE_SOURCE_DIR}/other", "\"-I" + project_.string() + "/other\""));
  branch();
  write("other/m.h", "#define M 9\n");
  EXPECT_THAT(why_it_cannot_tell(configure_), HasSubstr("other/m.h from your checkout"));
}

TEST_F(ListedUnits, BackfillCompilesEachKeyOnceAndBlameNamesTheCommit) {
  commit("start");
  append("CMakeLists.txt", "# a comment");
  commit("another build file");
  write("n.h", "#define N 9\n");
  const std::string grown = commit("grow");
  write("README.md", "words");
  commit("a document");
  EXPECT_EQ(ask("backfill HEAD " + configure_)["compiles"], 3);
  EXPECT_EQ(ask("backfill HEAD " + configure_)["compiles"], 0);
  EXPECT_THAT(each(ask("blame --metric spills")["findings"], "commit"), ElementsAre(grown));
  EXPECT_THAT(each(ask("show HEAD~3")["kernels"], "basis"), ElementsAre("measured", "measured"));
}

/// With real compilers. The right values are the bare compiler's.
class ConfiguredProject : public Sandbox {
 protected:
  /// Commits the base, makes the change, and expects it to fail after so many compiles. Returns the changed kernels.
  json failing_changes(const std::string& change, const std::string& configure, int compiles) {
    commit("base");
    ok(change);
    const json answer = ask("check --base HEAD --configure " + shell_word(configure), 1);
    EXPECT_EQ(answer["compiles"], compiles);
    EXPECT_THAT(answer["doubts"], IsEmpty());
    EXPECT_EQ(ask("check --base HEAD --configure " + shell_word(configure), 1)["compiles"], 0);
    return answer["changes"];
  }

  const std::string cmake_lists_ = "cmake_minimum_required(VERSION 3.25)\nset(CMAKE_CUDA_ARCHITECTURES 80-real)\n";
};

class EachGenerator : public ConfiguredProject, public testing::WithParamInterface<std::string> {
 protected:
  std::string configure() const { return "cmake -B build -DCMAKE_CUDA_COMPILER_WORKS=1 -G '" + GetParam() + "'"; }
};

INSTANTIATE_TEST_SUITE_P(CMake, EachGenerator, testing::Values("Ninja", "Unix Makefiles"),
                         [](const auto& generator) { return replace_all(generator.param, " ", ""); });

TEST_P(EachGenerator, GeneratedHeadersAndSourcesAreMadeAndNothingElseIsBuilt) {
  write("CMakeLists.txt", cmake_lists_ + R"(project(p C CUDA)
add_executable(generator generator.c)
add_custom_command(OUTPUT size.h COMMAND generator > size.h DEPENDS generator)
add_custom_command(OUTPUT made.cu COMMAND ${CMAKE_COMMAND} -E copy ${CMAKE_SOURCE_DIR}/made.in made.cu)
add_custom_target(other_header COMMAND ${CMAKE_COMMAND} -E touch other.h)
file(WRITE ${CMAKE_BINARY_DIR}/where.h "#define WHERE \"${CMAKE_SOURCE_DIR}\"\n")
add_library(host STATIC broken.c)
include_directories(${CMAKE_BINARY_DIR})
add_library(k STATIC made.cu size.h)
add_library(same STATIC same.cu)
add_dependencies(same other_header)
target_link_libraries(same host)
add_library(optional STATIC EXCLUDE_FROM_ALL made.cu)
)");
  write("generator.c", "#include <stdio.h>\nint main() { puts(\"#define SIZE 8\"); }\n");
  write("broken.c", "#error no host code is built\n");
  write("same.cu", "#include \"where.h\"\n#include \"other.h\"\n" + kernel("same", 4));
  write("made.in", "#include \"size.h\"\n" + kernel("k", "SIZE"));
  write("../bare.cu", kernel("k", 60));
  const json changes = failing_changes("sed -i s/8/60/ generator.c", configure(), 2);
  EXPECT_THAT(each(changes, "after/registers"), ElementsAre(bare_registers("../bare.cu")));
  EXPECT_THAT(each(changes, "after/source"), ElementsAre("build/made.cu"));
}

TEST_P(EachGenerator, RelocatableCodeIsJudgedAfterItsLinkAlsoThroughALibrary) {
  write("CMakeLists.txt", cmake_lists_ + R"(project(p CUDA)
set(CMAKE_CUDA_SEPARABLE_COMPILATION ON)
add_subdirectory(library)
add_executable(p a.cu)
target_link_libraries(p callee)
)");
  write("library/CMakeLists.txt", "add_library(callee STATIC b.cu)\n");
  write("a.cu",
        "__device__ void callee(volatile float*);\n__global__ void k(float* p) { callee(p); }\nint main() {}\n");
  const auto callee = [](int values) { return replace_all(kernel("callee", values), "__global__", "__device__"); };
  write("library/b.cu", callee(4));
  write("../larger.cu", callee(90));
  const json changes = failing_changes("cp ../larger.cu library/b.cu", configure(), 4);
  const Usage linked =
      usage_in_report(ok("nvcc -arch=sm_80 -rdc=true --resource-usage a.cu library/b.cu -o ../p 2>&1"));
  EXPECT_THAT(each(changes, "after/registers"), ElementsAre(linked.begin()->second[0]));
  if (GetParam() != "Ninja") return;

  // A whole build with no module, and then no command at all, have the link too.
  const std::string build = configure() + " && cmake --build build";
  EXPECT_EQ(ask("check --base HEAD --command " + shell_word(build), 1)["changes"], changes);
  ok("regblame daemon stop && rm -r .git/regblame && " + configure() +
     " -DCMAKE_PROJECT_INCLUDE=$(regblame --cmake-include) && cmake --build build");
  const json replayed = ask("check --base HEAD", 1);
  EXPECT_EQ(each(replayed["changes"], "before/registers"), each(changes, "before/registers"));
  EXPECT_EQ(replayed["compiles"], 3) << "the link's two, and the library's unit by itself";
}

TEST_P(EachGenerator, AFortranModuleThatChangesReachesItsUsers) {
  use_stand_in("nvfortran");
  write("CMakeLists.txt", cmake_lists_ + "project(p Fortran)\nadd_library(heat STATIC heat.f90 other.f90 grid.f90)\n");
  write("grid.f90", "module grid\n  integer, parameter :: n = 8\nend module\n");
  write("heat.f90", "subroutine relax\n  use grid\n  !$acc parallel loop ! holds n\n");
  write("other.f90", "subroutine other\n  !$acc parallel loop ! holds 4\n");
  const std::string options =
      " -DCMAKE_Fortran_COMPILER=$(which nvfortran) -DCMAKE_Fortran_COMPILER_ID=NVHPC "
      "-DCMAKE_Fortran_COMPILER_ID_RUN=1 -DCMAKE_Fortran_COMPILER_FORCED=1 "
      "-DCMAKE_Fortran_COMPILER_VERSION=25.1 -DCMAKE_Fortran_FLAGS='-acc -gpu=nordc'";
  const json changes = failing_changes("sed -i s/8/60/ grid.f90", configure() + options, 4);
  const Usage bare = usage_in_report(ok("nvfortran -acc -gpu=nordc,ptxinfo -c grid.f90 heat.f90"));
  EXPECT_THAT(each(changes, "after/registers"), ElementsAre(bare.begin()->second[0]));
}

TEST_F(ConfiguredProject, MesonMakesItsGeneratedHeader) {
  write("meson.build", R"(project('p', 'cpp', 'cuda')
size = custom_target(input: 'size.in', output: 'size.h', command: ['cp', '@INPUT@', '@OUTPUT@'])
static_library('p', 'a.cu', 'b.cu', size, cuda_args: ['-arch=sm_80'])
)");
  write("size.in", "#define SIZE 8\n");
  write("a.cu", "#include \"size.h\"\n" + kernel("k", "SIZE"));
  write("b.cu", kernel("same", 4));
  write("../bare.cu", kernel("k", 60));
  write("native.ini", "[binaries]\ncpp = 'c++'\ncuda = 'nvcc'\n");  // or Meson starts an sccache server
  const json changes = failing_changes("sed -i s/8/60/ size.in",
                                       "meson setup --buildtype=release --native-file native.ini ../beside", 2);
  EXPECT_THAT(each(changes, "after/registers"), ElementsAre(bare_registers("../bare.cu")));
}

TEST_F(ConfiguredProject, HipIsJudgedByItsOwnOccupancy) {
  REGBLAME_NEEDS(sh("command -v hipcc").status == 0, "hipcc");
  write("CMakeLists.txt", cmake_lists_ + "project(p CXX)\nadd_library(k STATIC a.cpp b.cpp)\n");
  const std::string header =
      "#include <hip/hip_runtime_api.h>\n__global__ void __attribute__((amdgpu_flat_work_group_size(1, 64))) ";
  write("top.h", "#define TOP \"v30\"\n");
  write("a.cpp", "#include \"top.h\"\n" + header + "k() { asm volatile(\"\" ::: TOP); }\n");
  write("b.cpp", header + "same() {}\n");
  const json changes =
      failing_changes("sed -i s/v30/v199/ top.h",
                      "cmake -B build -G Ninja -DCMAKE_CXX_COMPILER=hipcc -DCMAKE_CXX_COMPILER_WORKS=1 "
                      "-DCMAKE_CXX_FLAGS='--offload-arch=gfx90a -nogpuinc'",
                      2);
  EXPECT_THAT(each(changes, "after/registers"), ElementsAre(200));
}

}  // namespace
}  // namespace regblame::test
