// With a stand-in for nvfortran: see tests/support/stand_in_nvfortran.

#include "tests/support/sandbox.hpp"

namespace regblame::test {
namespace {

class Fortran : public Sandbox {
 protected:
  Fortran() { use_stand_in("nvfortran"); }
  static std::string loop(int values) { return "  !$acc parallel loop ! holds " + std::to_string(values) + "\n"; }
};

TEST_F(Fortran, LoopsAreNamedAndFollowedWhenOneIsInserted) {
  write("heat.f90", "subroutine relax\n" + loop(20) + loop(40));
  commit("start");
  EXPECT_EQ(ok("regblame-launch nvfortran -acc -gpu=nordc -c heat.f90 -o heat.o 2>&1"), "");
  EXPECT_EQ(figures_in(ask("show")["kernels"]),
            figures_in_report(ok("nvfortran -acc -gpu=ptxinfo -c heat.f90 -o bare.o")));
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

TEST_F(Fortran, HostBuildsAndGfortranBehindAWrapperAreLeftUntouched) {
  write("heat.f90", "subroutine relax\n" + loop(20));
  ok("ln -s $(which nvfortran) \"$TMPDIR/mpif90\"");
  ok("regblame-launch nvfortran -acc=multicore -c heat.f90 -o heat.o");
  ok("STAND_IN_VENDOR=GNU REGBLAME_NO_DAEMON=1 regblame-launch \"$TMPDIR/mpif90\" -acc -c heat.f90 -o heat.o");
  EXPECT_FALSE(exists(".git/regblame"));
  ok("regblame-launch \"$TMPDIR/mpif90\" -mp=gpu -c heat.f90 -o heat.o");
  EXPECT_EQ(ask("show")["kernels"].at(0)["toolchain"], "nvfortran 0.0-0");
}

}  // namespace
}  // namespace regblame::test
