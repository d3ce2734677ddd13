// Which measurements stand for a revision, and who made a change, on plain values.

#include <gmock/gmock.h>

#include "tests/support/plain_history.hpp"

namespace regblame::analysis {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class Evidence : public testing::Test, public test::PlainHistory {
 protected:
  /// "40 measured" for each kernel.
  Strings shown(const std::string& commit = {}) {
    Strings rows;
    for (const Kernel& kernel : show(commit).kernels)
      rows.push_back(std::to_string(*kernel[metric::registers]) + " " + std::string(name_of(kernel.basis)));
    return rows;
  }
  Attribution attribution() { return blame().value().attribution; }
  std::string named() { return attribution().commit.value_or(Commit{}).id; }
};

TEST_F(Evidence, MetricsFollowContentAndNotTheCommitThatWasCheckedOut) {
  commit({{"a.cu", "small"}});
  edit({{"a.cu", "large"}});
  compile({.registers = 40});
  EXPECT_THAT(shown("c1"), IsEmpty());
  commit();
  commit({{"README.md", "words"}});
  EXPECT_THAT(shown("c2"), ElementsAre("40 measured"));
  EXPECT_THAT(shown("c3"), ElementsAre("40 measured"));
}

TEST_F(Evidence, NoOtherWorktreeOrImportReplacesWhatWasBuiltHere) {
  commit({{"a.cu", "text"}});
  compile({.registers = 80, .flags = {"-DX=50"}});
  compile({.registers = 30, .flags = {"-DX=0"}, .checkout = "/there"});
  compile({.registers = 20, .flags = {"-DX=1"}, .imported = true});
  EXPECT_THAT(shown(), ElementsAre("80 measured"));
  EXPECT_THAT(shown("c1"), ElementsAre("80 measured"));
  EXPECT_FALSE(blame());
  scope.checkout = "/there";
  EXPECT_THAT(shown(), ElementsAre("30 measured"));
}

TEST_F(Evidence, AnotherCheckoutsMetricsAreGroundsForAVerdictOnlyWithTheSettingsUsedHere) {
  commit({{"a.cu", "old"}});
  compile({.registers = 80, .flags = {"-DX=50"}});
  commit({{"a.cu", "new"}});
  compile({.registers = 30, .flags = {"-DX=0"}, .checkout = "/there"});
  EXPECT_EQ(show().unsure.at(0).kind, UnknownKind::other_checkout);
  compile({.registers = 81, .flags = {"-DX=50"}, .checkout = "/third"});
  EXPECT_THAT(shown(), ElementsAre("81 measured"));
  EXPECT_THAT(show().unsure, IsEmpty());
}

TEST_F(Evidence, EqualSettingsAreOneHistoryWhateverTheBuildsName) {
  commit({{"a.cu", "small"}});
  compile({.registers = 20, .flags = {"-O3"}, .build = "elsewhere", .output = "other.o"});
  commit({{"a.cu", "middling"}});
  compile({.registers = 99, .flags = {"-G"}, .build = "debug"});
  commit({{"a.cu", "large"}});
  compile({.registers = 40, .flags = {"-O3"}});
  EXPECT_EQ(blame()->before[metric::registers], 20);
  EXPECT_THAT(attribution().candidates.items(), ElementsAre("c3", "c2"));
}

TEST_F(Evidence, AnotherMachinesFlagsInBetweenAreNoStep) {
  commit({{"a.cu", "one"}});
  compile({.registers = 20});
  commit({{"a.cu", "two"}});
  compile({.registers = 10, .flags = {"-DSMALL"}, .imported = true});
  commit({{"a.cu", "three"}});
  compile({.registers = 20});
  EXPECT_FALSE(blame());
}

TEST_F(Evidence, AThrowAwayDirectoryContinuesTheOneBeforeItThroughAChangeOfFlags) {
  commit({{"a.cu", "text"}, {"setup.py", "flags = []"}});
  compile({.registers = 20, .build = "../tmp1"});
  commit({{"setup.py", "flags = ['--use_fast_math']"}});
  compile({.registers = 40, .flags = {"-use_fast_math"}, .build = "../tmp2"});
  scope = {.build = "../tmp2", .earlier_directories = {"../tmp1"}, .checkout = "/here"};
  EXPECT_EQ(named(), "c2");
}

TEST_F(Evidence, BuildingAnotherArchitectureErasesNothing) {
  commit({{"a.cu", "small"}});
  compile({.registers = 20, .flags = {"-arch=sm_80"}});
  compile({.registers = 22, .flags = {"-arch=sm_90"}, .arch = "sm_90"});
  commit({{"a.cu", "middling"}});
  compile({.registers = 32, .flags = {"-arch=sm_90"}, .arch = "sm_90"});
  commit({{"a.cu", "large"}});
  compile({.registers = 40, .flags = {"-arch=sm_80"}});
  EXPECT_THAT(shown("c1"), ElementsAre("22 measured", "20 measured"));
  EXPECT_THAT(diff("c2", "c3").changes, IsEmpty());
  EXPECT_THAT(diff("c2", "c3").unmeasured_before.at(0).reason, HasSubstr("not built for sm_80"));
  scope.architectures = {"sm_80"};
  EXPECT_EQ(blame()->before[metric::registers], 20);
}

TEST_F(Evidence, OtherSettingsInTheSameBuildAreAStepThatDiffShows) {
  commit({{"a.cu", "text"}});
  compile({.registers = 20});
  compile({.registers = 40, .flags = {"-G"}});
  EXPECT_THAT(diff("c1").changes.at(0).cause.flags_added, ElementsAre("-G"));
  edit({{"a.cu", "edited"}});
  compile({.registers = 44, .flags = {"-G"}});
  EXPECT_EQ(diff("c1").changes.at(0).cause.kind, CauseKind::source);
}

TEST_F(Evidence, WithGeneratedInputsAnyScriptOrTemplateMakesMetricsAssumed) {
  commit({{"a.cu", "text"}, {"b.cu", "text"}, {"config.h.in", "4"}});
  commit({{"config.h.in", "64"}});
  compile({.registers = 90, .generated = {{"build/config.h", "64"}}});
  compile({.registers = 10, .source = "b.cu", .output = "b.o"});
  commit({{"README.md", "words"}, {"unread.h", "text"}});
  EXPECT_THAT(shown("c1"), ElementsAre("90 assumed", "10 measured"));
  EXPECT_THAT(shown("c3"), ElementsAre("90 measured", "10 measured"));
}

TEST_F(Evidence, AFlagIsPutDownToTheOneCommitWhoseDiffShowsIt) {
  commit({{"a.cu", "text"}, {"build.sh", "nvcc"}, {"plot.py", "1"}});
  compile({.registers = 20});
  commit({{"build.sh", "nvcc -DTILE=64"}});
  commit({{"plot.py", "2"}});
  compile({.registers = 40, .flags = {"-DTILE=64"}});
  EXPECT_EQ(named(), "c2");
  EXPECT_FALSE(attribution().local_setting);
}

TEST_F(Evidence, AFlagThatNoDiffShowsLeavesTheCommitACandidateBesideALocalSetting) {
  commit({{"a.cu", "text"}, {"Makefile", "all:"}});
  compile({.registers = 20});
  commit({{"Makefile", "all:\n# try -DX=40"}});
  compile({.registers = 40, .flags = {"-DX=40"}});
  EXPECT_EQ(named(), "");
  EXPECT_THAT(attribution().candidates.items(), ElementsAre("c2"));
  EXPECT_TRUE(attribution().local_setting);
}

TEST_F(Evidence, AnOutsideHeaderIsACauseOnlyByItsContent) {
  commit({{"a.cu", "one"}});
  compile({.registers = 20, .flags = {"-I<outside>/tmp1/include"}, .generated = {{"/tmp1/include/l.h", "1"}}});
  commit({{"a.cu", "two"}});
  compile({.registers = 30, .flags = {"-I<outside>/tmp2/include"}, .generated = {{"/tmp2/include/l.h", "1"}}});
  EXPECT_EQ(named(), "c2");
  commit({{"a.cu", "two, with a comment"}});
  compile({.registers = 40, .flags = {"-I<outside>/tmp2/include"}, .generated = {{"/tmp3/include/l.h", "2"}}});
  EXPECT_EQ(named(), "");
  EXPECT_THAT(attribution().cause.generated.items(), ElementsAre("/tmp3/include/l.h"));
}

TEST_F(Evidence, ASubmoduleThatCannotBeHadIsUnknownAndNotRemoved) {
  commit({{"lib/l.cu", "text"}});
  compile({.registers = 20, .source = "lib/l.cu"});
  commit({{"lib/l.cu", ""}, {"lib/", "a commit"}});
  EXPECT_THAT(diff("c1", "c2").changes, IsEmpty());
  EXPECT_THAT(show("c2").unmeasured.at(0).reason, HasSubstr("the submodule lib"));
}

TEST_F(Evidence, PtxBesideAnObjectDoesNotStandForIt) {
  const auto compile_to_ptx = [&] {
    Measurement& m = compile({.output = "a.ptx"});
    m.made = Made::ptx;
    m.problem = "only PTX";
  };
  commit({{"a.cu", "one"}});
  compile_to_ptx();
  EXPECT_EQ(show().unmeasured.at(0).kind, UnknownKind::not_needed);
  compile({.registers = 20});
  edit({{"a.cu", "two"}});
  compile_to_ptx();
  EXPECT_EQ(show().unmeasured.at(0).kind, UnknownKind::not_compiled);
}

TEST_F(Evidence, AnotherCheckoutsListDropsNothingThatIsBuiltHere) {
  commit({{"a.cu", "text"}, {"CMakeLists.txt", "option(A)"}});
  const Digest build_files = compile({.registers = 20}).build_files;
  build_entries.push_back({9, "build", build_files, "a.cu", "a.o", false, {}, "/there"});
  EXPECT_THAT(shown(), ElementsAre("20 measured"));
  build_entries.back().checkout = "/here";
  EXPECT_THAT(shown(), IsEmpty());
}

}  // namespace
}  // namespace regblame::analysis
