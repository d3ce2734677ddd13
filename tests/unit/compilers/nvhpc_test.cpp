#include <gmock/gmock.h>

#include "analysis/names/name.hpp"
#include "tests/support/random.hpp"
#include "toolchains/nvhpc/inputs.hpp"
#include "toolchains/nvhpc/toolchain.hpp"

namespace regblame::toolchains::nvhpc {
namespace {

using testing::ElementsAre;

CompileCommand read_line(const std::string& line) {
  return parse_nvhpc(split_words(line), plain_context());
}

TEST(NvhpcCommand, EveryWayToAskForTheGpuIsSeenAndNoOther) {
  for (const std::string flags : {"-acc", "-acc=noautopar,wait", "-acc=gpu,multicore", "-mp=multicore,gpu",
                                  "-mp -target=gpu", "-target=gpu -mp=ompt", "-stdpar", "-cuda", "-Mcuda",
                                  "-Mcuda=cc80,ptxinfo", "-ta=tesla:pinned", "-acc=gpu -target=multicore"})
    EXPECT_TRUE(has_device_code(read_line(flags + " -c a.f90"))) << flags;
  for (const std::string flags : {"-O2", "-mp", "-acc=host", "-stdpar=multicore", "-acc -target=multicore",
                                  "-target=gpu", "-ta=multicore", "-acc -E", "-acc -Mcpp"})
    EXPECT_FALSE(has_device_code(read_line(flags + " -c a.f90"))) << flags;
  EXPECT_TRUE(has_device_code(read_line("-c a.CUF")));
}

TEST(NvhpcCommand, AValueThatIsAWordOfItsOwnStaysWithItsOption) {
  const CompileCommand command = read_line(
      "-acc -tp haswell -x c++ --diag_suppress 177 -Werror all-warnings -include pre.h -module mods -MD -MT a.o -MF "
      "a.d -c a.cpp -o a.o");
  EXPECT_THAT(command.sources, ElementsAre("a.cpp"));
  EXPECT_THAT(words_of_flags(command.flags, nvhpc_options()),
              ElementsAre("-acc", "-tp", "haswell", "-x", "c++", "-include", "pre.h", "-Imods"));
}

TEST(NvhpcCommand, AReplayAsksForTheReportAsTheRecordingDid) {
  const Strings flags = read_line("-Mcuda=cc80,nordc,ptxinfo -c a.f90").flags;
  EXPECT_THAT(toolchain().arguments_for({.flags = flags, .sources = {"a.f90"}, .with_report = true}),
              ElementsAre("-Mcuda=cc80,nordc", "-c", "-Mcuda=ptxinfo", "a.f90"));
}

TEST(NvhpcCommand, ReadingItsOwnFlagsAgainChangesNothing) {
  test::Random random(31);
  for (int round = 0; round < 500; ++round) {
    Strings words;
    for (int count = 0; count < 6; ++count) {
      const OptionRow& option = nvhpc_options()[random.below(nvhpc_options().size())];
      const std::string value = random.text("abc1 ", 4) + "z";
      words.emplace_back(option.name);
      if (option.attach == Attach::joined) words.back() += value;
      if (option.attach == Attach::separate || option.attach == Attach::joined_or_separate) words.push_back(value);
    }
    const Strings flags = parse_nvhpc(words, plain_context()).flags;
    EXPECT_EQ(parse_nvhpc(words_of_flags(flags, nvhpc_options()), plain_context()).flags, flags) << join(words, "|");
  }
}

TEST(FortranSource, ModulesAreFoundHoweverTheyAreWritten) {
  const SourceReferences found = references_in(
      "MODULE Own\r\n USE Grid, only: n; use :: mesh\n use, intrinsic :: iso_c_binding\n use &\n  & split\n !$ use "
      "omp_lib\n"
      "! use remark\n use own\n module procedure p\nsubmodule (top:middle) low\n INCLUDE 'a b.inc' ! here\n");
  EXPECT_THAT(found.modules, ElementsAre("grid", "mesh", "omp_lib", "split", "top-middle"));
  EXPECT_THAT(found.defined, ElementsAre("own", "top-low"));
  EXPECT_THAT(found.included, ElementsAre("a b.inc"));
}

TEST(FortranSource, AUsedModuleIsFoundAfterAnyText) {
  test::Random random(32);
  for (int round = 0; round < 1000; ++round) {
    const std::string text = random.text("usemodl inc#!&;(),:'\"1\n\r", 80) + "\nend\nuse grid\n";
    EXPECT_THAT(references_in(text).modules, testing::Contains("grid")) << text;
  }
}

TEST(KernelNames, ATargetRegionIsTheSameWhereverItsFileLies) {
  EXPECT_EQ(analysis::parse_name("__omp_offloading_fe00_a72307_axpy_l2").signature, "axpy, target region at line 2");
  EXPECT_EQ(analysis::parse_name("__omp_offloading_803_1__Z5relaxPf_l14").readable, "relax, target region at line 14");
  EXPECT_EQ(analysis::parse_name("__omp_offloading_803_1_f_l3_1").readable, "f, target region 2 at line 3");
  EXPECT_EQ(analysis::parse_name("__omp_offloading_unknown").readable, "__omp_offloading_unknown");
}

}  // namespace
}  // namespace regblame::toolchains::nvhpc
