// With a stand-in for nvfortran: see tests/support/stand_in_nvfortran.

#include "tests/support/sandbox.hpp"

namespace regblame::test {
namespace {

class Fortran : public Sandbox {
 protected:
  Fortran() { use_stand_in("nvfortran"); }
  static std::string module(int size) {
    return "module grid\n  integer, parameter :: n = " + std::to_string(size) + "\nend module\n";
  }

  /// heat uses mesh, which uses grid.
  void write_modules() {
    write(".gitignore", "build\n*.o\n*.mod\n");
    write("grid.f90", module(20));
    write("mesh.f90", "module mesh\n  use grid\n  integer, parameter :: m = n + 2\nend module\n");
    write("heat.f90", "subroutine relax\n  use mesh\n  !$acc parallel loop ! holds m\nend subroutine\n");
  }

  void build_modules(const std::string& flags = "-acc -tp haswell -gpu=nordc") {
    ok("rm -rf build && mkdir build && for name in grid mesh heat; do regblame-launch nvfortran " + flags +
       " -module build -c $name.f90 -o $name.o || exit; done");
  }

  /// The stand-in is no compiler that CMake could test.
  std::string cmake_options(const std::string& language, const std::string& program, const std::string& flags) {
    const std::string lead = " -DCMAKE_" + language;
    return lead + "_COMPILER=$(which " + program + ")" + lead + "_COMPILER_ID=NVHPC" + lead + "_COMPILER_ID_RUN=1" +
           lead + "_COMPILER_FORCED=1" + lead + "_COMPILER_VERSION=25.1" + lead + "_FLAGS='" + flags +
           "' -DCMAKE_PROJECT_INCLUDE=$(regblame --cmake-include)";
  }

  static std::string loop(int values) { return "  !$acc parallel loop ! holds " + std::to_string(values) + "\n"; }
};

TEST_F(Fortran, LoopsAreNamedAndFollowedWhenOneIsInserted) {
  write("heat.f90", "subroutine relax\n" + loop(20) + loop(40));
  commit("start");
  EXPECT_EQ(ok("regblame-launch nvfortran -acc -gpu=nordc -c heat.f90 -o heat.o 2>&1"), "");
  EXPECT_EQ(usage_in(ask("show")["kernels"]), usage_in_report(ok("nvfortran -acc -gpu=ptxinfo -c heat.f90 -o bare.o")));
  write("heat.f90", "subroutine relax\n" + loop(4) + loop(20) + loop(44));
  const std::string grown = commit("insert a loop, and grow another");
  ok("regblame-launch nvfortran -acc -gpu=nordc -c heat.f90 -o heat.o");
  const json findings = ask("blame")["findings"];
  EXPECT_THAT(each(findings, "before/name"), ElementsAre("relax, loop at line 3"));
  EXPECT_THAT(each(findings, "after/name"), ElementsAre("relax, loop at line 4"));
  EXPECT_THAT(each(findings, "commit"), ElementsAre(grown));
}

TEST_F(Fortran, APreprocessedCopyIsMappedBackAndIncludesAndModulesAreInputs) {
  write("src/heat.F90", "subroutine relax\n  use grid\n  include 'sizes.inc'\n" + loop(20));
  write("src/sizes.inc", "");
  write("build/CMakeCache.txt", "");
  write("build/grid.mod", "one");
  write("build/heat.F90-pp.f90", "# 1 \"" + (project_ / "src/heat.F90").string() + "\"\n" + read("src/heat.F90"));
  commit("start");
  ok("cd build && regblame-launch nvfortran -acc -I../src -c heat.F90-pp.f90 -o heat.o");
  const json shown = ask("show HEAD")["kernels"].at(0);
  EXPECT_EQ(shown["source"], "src/heat.F90");
  EXPECT_EQ(shown["stage"], "before_link");
  for (const std::string input : {"src/sizes.inc", "build/grid.mod"}) {
    const std::string text = read(input);
    write(input, "changed");
    EXPECT_THAT(ask("show")["kernels"], IsEmpty()) << input;
    write(input, text);
    EXPECT_THAT(ask("show")["unmeasured"], IsEmpty());
  }
}

TEST_F(Fortran, AChangeInAModuleThatIsUsedThroughAnotherIsBlamedDownToItsLine) {
  write_modules();
  commit("start");
  build_modules();
  write("grid.f90", module(60));
  const std::string grown = commit("a finer grid");
  write("README.md", "words");
  commit("a document");
  build_modules();
  const json finding = ask("bisect relax")["findings"].at(0);
  EXPECT_EQ(finding["commit"], grown);
  EXPECT_THAT(each(finding["hunks"], "file"), ElementsAre("grid.f90"));
  EXPECT_THAT(each(ask("blame")["findings"], "cause"), ElementsAre("source"));
  EXPECT_EQ(ok("git status --porcelain --ignored | grep -c 'mod$' || true"), "0\n");
}

TEST_F(Fortran, BackfillExplainAndTryRebuildTheModulesOfTheirVersion) {
  write_modules();
  const std::string start = commit("start");
  const Usage at_start =
      usage_in_report(ok("nvfortran -acc -gpu=nordc,ptxinfo -c grid.f90 mesh.f90 heat.f90; rm *.mod"));
  write("grid.f90", module(60));
  commit("a finer grid");
  build_modules();
  ok("regblame backfill HEAD");
  EXPECT_EQ(usage_in(ask("show " + start)["kernels"]), at_start);
  const json explained = ask("explain relax --diff " + start)["reports"].at(0);
  EXPECT_EQ(explained["kernel"]["registers"], registers("relax"));
  EXPECT_EQ(explained["before"]["registers"], registers("relax", start));
  EXPECT_EQ(ask("try relax --with -gpu=maxregcount:32")["variants"].at(0)["kernels"].at(0)["registers"], 32);
}

TEST_F(Fortran, AModuleThatIsOlderThanItsSourceDoesNotStandForIt) {
  write_modules();
  commit("start");
  build_modules();
  write("grid.f90", module(60));
  ok("touch -d '+2 seconds' grid.f90 && regblame-launch nvfortran -acc -gpu=nordc -module build -c heat.f90 -o heat.o");
  EXPECT_THAT(each(ask("show")["unmeasured"], "source"), Contains("grid.f90"));
  const std::int64_t with_old_module = registers("relax");
  ok("touch grid.f90");
  build_modules();
  EXPECT_GT(registers("relax"), with_old_module);
}

TEST_F(Fortran, AHostModulesOwnFlagsAndIncludesCountForItsUsers) {
  const auto build = [&](int more) {
    ok("regblame-launch nvfortran -Iinc -DMORE=" + std::to_string(more) +
       " -c grid.F90 && regblame-launch nvfortran -acc -gpu=nordc -c heat.f90");
  };
  write(".gitignore", "*.o\n*.mod\n");
  write("inc/n.h", "#define N 10\n");
  write("grid.F90", "#include \"n.h\"\nmodule grid\n  integer, parameter :: n = N + MORE\nend module\n");
  write("heat.f90", "subroutine relax\n  use grid\n  !$acc parallel loop ! holds n\n");
  commit("start");
  build(20);
  write("inc/n.h", "#define N 30\n");
  const std::string grown = commit("more");
  EXPECT_THAT(ask("show")["kernels"], IsEmpty());
  ok("echo '! a remark' >> heat.f90");
  commit("a remark");
  build(20);
  const json finding = ask("bisect relax")["findings"].at(0);
  EXPECT_EQ(finding["commit"], grown);
  EXPECT_EQ(finding["after"]["registers"], registers("relax"));

  ok("echo '! another' >> heat.f90");
  commit("another remark");
  build(40);
  EXPECT_THAT(each(ask("blame")["findings"], "commit"), ElementsAre(nullptr));
}

TEST_F(Fortran, ALibrarysModuleThatIsMadeAgainIsNoChange) {
  write("../library/grid.f90", module(20));
  const std::string build =
      "(cd ../library && mv grid.f90 g.f90 && nvfortran -c g.f90 && mv g.f90 grid.f90) && regblame-launch nvfortran "
      "-acc -gpu=nordc -I../library -c heat.f90";
  write("heat.f90", "subroutine relax\n  use grid\n" + loop(20));
  commit("start");
  ok(build);
  write("heat.f90", "subroutine relax\n  use grid\n" + loop(44));
  const std::string grown = commit("more");
  ok(build);
  EXPECT_THAT(each(ask("blame")["findings"], "commit"), ElementsAre(grown));
}

TEST_F(Fortran, UnderCMakeAndNinjaALinkedProgramIsBisectedWithItsDefines) {
  write_modules();
  ok("mv mesh.f90 mesh.F90 && sed -i 's/n + 2/n + HALO/' mesh.F90");
  write("CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.25)\nproject(p Fortran)\nset(CMAKE_Fortran_MODULE_DIRECTORY "
        "${CMAKE_BINARY_DIR}/mods)\nadd_executable(heat heat.f90 mesh.F90 grid.f90)\ntarget_compile_definitions(heat "
        "PRIVATE HALO=12)\n");
  commit("start");
  ok("cmake -B build -G Ninja" + cmake_options("Fortran", "nvfortran", "-mp -target=gpu") + " && ninja -C build");
  const std::int64_t before = registers("relax");
  write("grid.f90", module(60));
  const std::string grown = commit("a finer grid");
  ok("ninja -C build");
  const json shown = ask("show");
  EXPECT_EQ(shown["kernels"].at(0)["stage"], "final");
  EXPECT_THAT(shown["unmeasured"], IsEmpty());
  const json finding = ask("bisect relax")["findings"].at(0);
  EXPECT_EQ(finding["commit"], grown);
  EXPECT_EQ(finding["verdict"], "single");
  EXPECT_EQ(finding["before"]["registers"], before);
  EXPECT_EQ(finding["after"]["registers"], registers("relax"));
}

TEST_F(Fortran, TheCMakeModuleHoldsNvcxxToTheBudget) {
  ok("cp $(which nvfortran) $(dirname $(which nvfortran))/nvc++");
  write("a.cpp", "void relax() {\n#pragma acc parallel loop // holds 60\n}\n");
  write("CMakeLists.txt", "cmake_minimum_required(VERSION 3.25)\nproject(p CXX)\nadd_library(a OBJECT a.cpp)\n");
  ok("cmake -B build -G Ninja" + cmake_options("CXX", "nvc++", "-acc -gpu=nordc"));
  EXPECT_THAT(sh("REGBLAME_MAX_REGISTERS=16 ninja -C build").out, HasSubstr("the budget is 16"));
}

TEST_F(Fortran, SeveralSourcesInOneCommandLeaveNoModuleInTheWorkingDirectory) {
  write_modules();
  ok("mkdir build && regblame-launch nvfortran -acc -module build grid.f90 mesh.f90 heat.f90 -o program");
  EXPECT_FALSE(exists("grid.mod"));
  EXPECT_THAT(each(ask("show")["kernels"], "source"), ElementsAre("heat.f90"));
}

TEST_F(Fortran, DoctorSaysWhichAssumptionsHoldAndWhichDoesNot) {
  EXPECT_THAT(each(ask("doctor --compiler nvfortran")["assumptions"], "holds"),
              testing::AllOf(testing::SizeIs(9), testing::Each(true)));
  ok("sed -i 's/-Wnvlink,-v) link_report=true/-Wnvlink,-v)/' $(which nvfortran)");
  for (const json& assumption : ask("doctor --compiler nvfortran", 2)["assumptions"].get<std::vector<json>>())
    EXPECT_EQ(assumption["holds"], assumption["code"] != "link") << assumption;
}

TEST_F(Fortran, HostBuildsAndGfortranBehindAWrapperAreLeftUntouched) {
  write("heat.f90", "subroutine relax\n" + loop(20));
  ok("ln -s $(which nvfortran) \"$TMPDIR/mpif90\"");
  ok("regblame-launch nvfortran -acc=multicore -c heat.f90 -o heat.o");
  ok("STAND_IN_VENDOR=GNU REGBLAME_NO_DAEMON=1 regblame-launch \"$TMPDIR/mpif90\" -acc -c heat.f90 -o heat.o");
  EXPECT_FALSE(exists(".git/regblame"));
  ok("regblame-launch \"$TMPDIR/mpif90\" -mp=gpu -c heat.f90 -o heat.o");
  EXPECT_EQ(ask("show")["kernels"].at(0)["toolchain"], "nvfortran 0.0-0");
}

TEST_F(Fortran, ASourceFromATemplateIsCompiledAsGeneratedAndNeverAcquitsTheTemplate) {
  write(".gitignore", "build\n");
  const auto build = [&](int values) {
    write("flux.fpp",
          "#:set N = " + std::to_string(values) + "\nsubroutine flux\n!$acc parallel loop ! holds ${N}$\nend\n");
    write("build/flux.f90",
          "# 2 \"" + (project_ / "flux.fpp").string() + "\"\nsubroutine flux\n" + loop(values) + "end\n");
    commit("holds " + std::to_string(values));
    ok("cd build && regblame-launch nvfortran -acc -gpu=nordc -c flux.f90 -o flux.o");
  };
  build(20);
  build(60);
  EXPECT_EQ(ask("show")["kernels"].at(0)["source"], "flux.fpp");
  EXPECT_EQ(ask("explain flux")["reports"].at(0)["kernel"]["registers"], registers("flux"));
  EXPECT_THAT(sh("regblame bisect flux 2>&1").out,
              testing::AllOf(HasSubstr("holds 60"), HasSubstr("backfill --command")));
}

}  // namespace
}  // namespace regblame::test
