#include "analysis/identity/pairing.hpp"

#include <gmock/gmock.h>

#include "tests/support/random.hpp"

namespace regblame::analysis {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

/// Each is "SIGNATURE=REGISTERS", perhaps with "@SOURCE" after it.
Kernels kernels_from(const Strings& entries) {
  Kernels kernels;
  for (const std::string& entry : entries) {
    const Strings parts = split(entry, "=@");
    Kernel& kernel = kernels.emplace_back();
    kernel.symbol = parts.at(0);
    kernel[metric::registers] = to_integer(parts.at(1));
    kernel.source = parts.size() > 2 ? parts[2] : "a.cu";
    kernel.arch = "sm_80";
  }
  return kernels;
}

/// "0>1 renamed" for each pair.
Strings paired(const Strings& before, const Strings& after, const PairingHints& hints = {}) {
  Strings lines;
  for (const KernelPair& pair : pair_kernels(kernels_from(before), kernels_from(after), hints)) {
    lines.push_back(std::to_string(pair.before) + ">" + std::to_string(pair.after) + " " +
                    std::string(name_of(pair.match)));
  }
  return lines;
}

TEST(Pairing, OverloadsStayApartThroughANewParameter) {
  EXPECT_THAT(paired({"k(float*)=8", "k(double*)=9"}, {"k(double*, int)=10", "k(float*, int)=11"}),
              ElementsAre("1>0 parameters", "0>1 parameters"));
  EXPECT_THAT(paired({"k(float*)=8"}, {"k(int*)=8", "k(float*)=30"}), ElementsAre("0>1 symbol"));
}

TEST(Pairing, AnAppendedTemplateArgumentMostLikelyHasItsNeutralValue) {
  EXPECT_THAT(paired({"k<float>()=8", "k<double>()=9"},
                     {"k<float, true>()=8", "k<float, false>()=20", "k<double, false>()=21", "k<double, true>()=9"}),
              ElementsAre("0>1 template_arguments", "1>2 template_arguments"));
}

TEST(Pairing, AKernelThatBecameATemplateIsTheInstanceWithItsParameters) {
  EXPECT_THAT(paired({"k(double*)=8"}, {"k<float>(float*)=8", "k<double>(double*)=8"}),
              ElementsAre("0>1 template_arguments"));
}

TEST(Pairing, AChangeThatRepeatsAcrossAFamilyIsFollowed) {
  EXPECT_THAT(paired({"k<float, 4>()=8", "k<double, 4>()=9"}, {"k<double, 8>()=20", "k<float, 8>()=21"}),
              ElementsAre("1>0 template_arguments", "0>1 template_arguments"));
  EXPECT_THAT(paired({"k<4>()=8", "k<8>()=9"}, {"k<int, 8>()=20", "k<int, 4>()=21"}),
              ElementsAre("1>0 template_arguments", "0>1 template_arguments"));
}

TEST(Pairing, AnInstanceThatWasDroppedIsNotOneThatWasAdded) {
  EXPECT_THAT(paired({"k<float, 4>()=8", "k<double, 4>()=9", "k<double, 8>()=9"},
                     {"k<float, 8>()=8", "k<double, 4>()=9", "k<double, 8>()=9"}),
              ElementsAre("1>1 symbol", "2>2 symbol"));
}

TEST(Pairing, OfTwoEquallyLikelyCandidatesNeitherIsTaken) {
  EXPECT_THAT(paired({"blur_v1(float*)=8"}, {"blur_v2(float*)=20", "blur_v3(float*)=30"}), IsEmpty());
  EXPECT_THAT(paired({"k<1>()=8", "k<2>()=9"}, {"k<3>()=20", "k<4>()=21"}), IsEmpty());
}

TEST(Pairing, ATemplateIsFollowedThroughARenameThatTakesItsFunctionAlong) {
  const auto instances = [](const std::string& word, int registers) {
    Strings all;
    for (const char* types : {"int, float", "float, int", "float, float"})
      all.push_back("copy_" + word + "<&(void copy_1_" + word + "<" + types +
                    ">(char*))>(char*)=" + std::to_string(registers++));
    return all;
  };
  EXPECT_THAT(paired(instances("flt", 20), instances("scalar", 30)),
              ElementsAre("0>0 renamed", "1>1 renamed", "2>2 renamed"));
}

TEST(Pairing, ANameMayBecomeATemplateArgument) {
  EXPECT_THAT(
      paired({"op_gelu<float>(int)=8"}, {"unary<&op_gelu_quick, float>(int)=8", "unary<&op_gelu, float>(int)=9"}),
      ElementsAre("0>1 renamed"));
  EXPECT_THAT(paired({"gelu_f32(float*)=8"}, {"op_gelu<__half>(__half*)=8", "op_gelu<float>(float*)=8"}),
              ElementsAre("0>1 renamed"));
  EXPECT_THAT(paired({"add<&add_op>(int)=8"}, {"mul<&mul_op>(int)=8"}), IsEmpty());
}

TEST(Pairing, ALongerNameWithOtherMetricsIsFollowedByItsParameters) {
  EXPECT_THAT(paired({"layer_norm(float*, float*, int)=20"}, {"layer_norm_fused(float*, float*, int, float)=40"}),
              ElementsAre("0>0 renamed"));
  EXPECT_THAT(paired({"layer_norm(float*, float*, int)=20"}, {"layer_norm_fused(double*)=40"}), IsEmpty());
}

TEST(Pairing, AMoveAndARenameAreFollowed) {
  EXPECT_THAT(paired({"k()=8@a.cu"}, {"k()=9@b.cu"}), ElementsAre("0>0 moved"));
  EXPECT_THAT(paired({"blur_v1(float*)=8", "sum(int)=8"}, {"ops::sum(int)=9", "blur_v2(float*, int)=20"}),
              ElementsAre("1>0 renamed", "0>1 renamed"));
  EXPECT_THAT(paired({"mm<1>(int)=40", "mm<2>(int)=50", "mm<3>(int)=60"},
                     {"gemm<3>(int)=60", "gemm<2>(int)=50", "gemm<1>(int)=40"}),
              ElementsAre("2>0 renamed", "1>1 renamed", "0>2 renamed"));
}

TEST(Pairing, UnrelatedKernelsAreNotARenameUnlessTheirSourceIsTheSame) {
  EXPECT_THAT(paired({"scale(float*)=8"}, {"clear(float*)=8"}), IsEmpty());
  EXPECT_THAT(paired({"gelu_forward(float*)=8"}, {"gelu_backward(float*)=8"}), IsEmpty());
  EXPECT_THAT(paired({"scale(float*)=8"}, {"clear(float*)=9"}, {{}, [](auto&&...) { return 1.0; }}),
              ElementsAre("0>0 renamed"));
}

TEST(Pairing, ALambdaInsertedAboveAnotherIsTheNewOne) {
  const std::string first = "each<run()::{lambda(int)#1}>()=";
  const std::string second = "each<run()::{lambda(int)#2}>()=";
  EXPECT_THAT(paired({first + "22"}, {first + "6", second + "22"}), ElementsAre("0>1 position"));
  EXPECT_THAT(paired({first + "22"}, {first + "22", second + "6"}), ElementsAre("0>0 symbol"));
  EXPECT_THAT(paired({first + "6", second + "22"}, {first + "22"}), ElementsAre("1>0 position"));
  EXPECT_THAT(paired({first + "22"}, {first + "6", second + "60"}), IsEmpty());
}

TEST(Pairing, LoopsAreFollowedWhenTheirLinesMove) {
  EXPECT_THAT(paired({"relax_10_gpu=20", "relax_20_gpu=40"}, {"relax_20_gpu=30", "relax_30_gpu=50"}),
              ElementsAre("0>0 position", "1>1 position"));
  EXPECT_THAT(paired({"relax_10_gpu=20", "relax_20_gpu=40"}, {"relax_10_gpu=20", "relax_20_gpu=8", "relax_30_gpu=40"}),
              ElementsAre("0>0 symbol", "1>2 position"));
}

TEST(Pairing, RulesForceAndForbid) {
  EXPECT_THAT(paired({"scale()=8"}, {"clear()=20"}, {{{"scale", "clear", true}}}), ElementsAre("0>0 forced"));
  EXPECT_THAT(paired({"blur_v1()=8"}, {"blur_v2()=8"}, {{{"blur_v1", "blur_v2", false}}}), IsEmpty());
}

Kernels numbered(const std::string& form, int count) {
  Strings entries;
  for (int number = 0; number < count; ++number) entries.push_back(replace_all(form, "#", std::to_string(number)));
  return kernels_from(entries);
}

TEST(Pairing, ARenameOfThousandsIsFollowedWithAFewComparisonsForEach) {
  for (const auto& [before, after] : {std::pair("old::step_#_x(int)=30", "fresh::step_#_x(int)=90"),
                                      std::pair("step_#_x(int)=30", "stepKernel#X(int)=90"),
                                      std::pair("step_#_x(int)=30", "fast_step_#_x(int)=90")}) {
    std::size_t comparisons = 0;
    const PairingHints counting{{}, [&](const std::string&, const std::string&) {
                                  ++comparisons;
                                  return std::nullopt;
                                }};
    const Pairing pairing = pairing_of(numbered(before, 5000), numbered(after, 5000), counting);
    EXPECT_EQ(pairing.pairs.size(), 5000) << after;
    EXPECT_TRUE(std::ranges::all_of(pairing.pairs, [](const KernelPair& pair) { return pair.before == pair.after; }));
    EXPECT_LT(comparisons, 10 * 5000);
  }
}

TEST(Pairing, ThoseThatAreTooManyToCompareAreUndecidedAndNotNew) {
  EXPECT_EQ(pairing_of(numbered("a#b(int)=30", 600), numbered("cd(int, x#)=90", 1)).undecided_after.size(), 0);
  const Pairing pairing = pairing_of(numbered("a#b(int)=30", 600), numbered("c1#0000d(float)=90", 600));
  EXPECT_THAT(pairing.pairs, IsEmpty());
  EXPECT_EQ(pairing.undecided_after.size(), 600);
}

TEST(Pairing, NoKernelIsPairedTwiceAndOrderDoesNotMatter) {
  test::Random random(11);
  const auto some = [&] {
    std::set<std::string> names;
    for (int left = 6; left > 0; --left) {
      names.insert(random.one_of({"a", "a_v2", "b"}) +
                   random.one_of({"", "<1>", "<2>", "<1, false>", "<f()::{lambda()#1}>", "<f()::{lambda()#2}>"}) +
                   random.one_of({"()", "(int)"}));
    }
    Strings entries;
    for (const std::string& name : names) entries.push_back(name + "=" + random.one_of({"8", "40"}));
    return entries;
  };
  const auto by_name = [](const Strings& before, const Strings& after) {
    std::map<std::string, std::string> pairs;
    std::set<std::size_t> taken;
    for (const KernelPair& pair : pair_kernels(kernels_from(before), kernels_from(after))) {
      EXPECT_TRUE(pairs.emplace(before[pair.before], after[pair.after]).second && taken.insert(pair.after).second);
    }
    return pairs;
  };
  for (int round = 0; round < 300; ++round) {
    const Strings before = some();
    const Strings after = some();
    EXPECT_EQ(by_name(before, after), by_name({before.rbegin(), before.rend()}, {after.rbegin(), after.rend()}));
  }
}

}  // namespace
}  // namespace regblame::analysis
