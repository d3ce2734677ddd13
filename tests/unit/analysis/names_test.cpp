#include <gmock/gmock.h>

#include <set>
#include "analysis/names/name.hpp"
#include "analysis/names/shortening.hpp"
#include "tests/support/random.hpp"

namespace regblame::analysis {
namespace {

TEST(Names, AreReadableAndFreeOfHashesAndVersions) {
  const std::pair<const char*, const char*> cases[] = {
      {"_ZN4flow6advectIfLi4EEEvPT_i", "flow::advect<float, 4>"},
      {"_Z4tileILm16ELj2EEvv", "tile<16, 2>"},
      {"_ZN36_GLOBAL__N__c2de202b_4_a_cu_09d379b94anonEPf", "anon"},
      {"__nv_static_25__c2de202b_4_a_cu_09d379b9__Z4statPf", "stat"},
      {"_Z4eachIZN34_INTERNAL_c2de202b_4_a_cu_09d379b93runEPfEUliE0_EvT_", "each<run::lambda#2>"},
      {"_ZN3cub21CUB_300001_SM_800_9006detail11EmptyKernelIvEEvv", "cub::detail::EmptyKernel<void>"},
      {"_Z1kIN4cuda3std3__44plusIvEEEvv", "k<cuda::std::plus<void>>"},
      {"void ns::scan<unsigned int, 3>(unsigned int*)", "ns::scan<unsigned int, 3>"},
      {"plain", "plain"},
      {"tides_advance_", "tides_advance"},
      {"relax_84_gpu", "relax, loop at line 84"},
      {"heat_relax_84_gpu__red", "heat_relax, reduction of loop at line 84"},
      {"_Z10pair_forcev_206_gpu", "pair_force, loop at line 206"},
      {"nvkernel_wave_step__F1L57_2_", "wave_step, loop at line 57"},
      {"_QMunknownPform", "_QMunknownPform"},
  };
  for (const auto& [symbol, readable] : cases) EXPECT_EQ(parse_name(symbol).readable, readable);
}

TEST(Names, OnePastTheUsualDemanglersLimitIsRead) {
  const std::string type(10'000, 'x');
  EXPECT_EQ(parse_name("_Z1kI10000" + type + "Evv").readable, "k<" + type + ">");
}

TEST(Names, APatternIsAPartAGlobOrASymbolFromAnotherCheckout) {
  const std::string symbol = "_ZN4flow6advectIfLi4EEEvPT_i";
  for (const char* text :
       {"dvec", "advect<float,4>", "adv*", "flow::*<float, ?>", "advect<...>", "_ZN4flow6advectIfLi4EEEvPT_i"}) {
    EXPECT_TRUE(Pattern(text).matches(symbol)) << text;
  }
  for (const char* text : {"advect<double", "dvec*", "int"}) EXPECT_FALSE(Pattern(text).matches(symbol)) << text;
  EXPECT_TRUE(Pattern("_ZN36_GLOBAL__N__11111111_4_a_cu_222222224anonEPf")
                  .matches("_ZN36_GLOBAL__N__c2de202b_4_a_cu_09d379b94anonEPf"));
}

TEST(Names, AShortenedNameFitsAndStillFindsItsKernel) {
  const std::string name = "cub::detail::Reduce<cub::detail::hub<float, cuda::std::plus<void>>::Policy, float*, 128>";
  for (std::size_t width = 12; width < name.size(); ++width) {
    EXPECT_LE(shorten(name, width).size(), width);
    EXPECT_TRUE(Pattern(shorten(name, width)).matches(name + "(int)")) << shorten(name, width);
  }
}

TEST(Names, AFunctionAmongTheArgumentsIsItsName) {
  EXPECT_EQ(plain_name("copy<&(void block<&(unpack(char const*, int)), 32>(char*)), &plain>"),
            "copy<block<unpack, 32>, plain>");
}

TEST(Names, ShownTogetherEachMeansItsOwnKernel) {
  test::Random random(2);
  for (int round = 0; round < 200; ++round) {
    std::set<std::string> distinct;
    while (distinct.size() < 6) {
      const auto number = [&] { return random.one_of({"8", "16", "128", "1", "12"}); };
      distinct.insert("lib::Kernel<lib::Gemm<Mainloop<Shape<" + number() + ", " + number() + ">, Iterator<Shape<" +
                      number() + ", 32>, " + random.one_of({"a::Row", "b::Row", "Column"}) + ">>, Epilogue<" +
                      number() + ">>>");
    }
    const Strings names(distinct.begin(), distinct.end());
    const Strings shown = shorten_apart(names, 20 + random.below(40));
    for (std::size_t one = 0; one < names.size(); ++one) {
      for (std::size_t other = 0; other < names.size(); ++other)
        EXPECT_EQ(Pattern(shown[one]).names(names[other] + "()"), one == other)
            << shown[one] << " and " << names[other];
    }
  }
}

TEST(Names, ALambdaIsNamedForTheUsersFunction) {
  const std::string kokkos =
      "Kokkos::Impl::cuda_parallel_launch_local_memory<Kokkos::Impl::ParallelFor<app::relax::lambda#2, "
      "Kokkos::RangePolicy<Kokkos::Cuda>, Kokkos::Cuda>>";
  EXPECT_EQ(shorten(kokkos, 30), "...relax::lambda#2,...");
  EXPECT_TRUE(Pattern(shorten(kokkos, 30)).names(kokkos + "()"));
  EXPECT_EQ(lambda_in("amrex::launch_global<256, amrex::ParallelFor<256, advance::lambda#1>::lambda#1>"),
            "advance::lambda#1");
}

TEST(Names, OfOtherTemplateArgumentsOnlyThoseAreShown) {
  EXPECT_THAT(
      changed_arguments("K<G<M<Tile<128, 37>, It<Tile<128, 37>>>, 2>>", "K<G<M<Tile<128, 77>, It<Tile<128, 77>>>, 2>>"),
      testing::ElementsAre("Tile<128, 37> -> Tile<128, 77>"));
}

TEST(Names, AWholeNameMeansThatKernelAlone) {
  Strings symbols{"scale()", "scale2()", "ns::scale()"};
  Pattern("scale").keep_named(symbols, std::identity());
  EXPECT_THAT(symbols, testing::ElementsAre("scale()"));
}

TEST(Names, AnySymbolHasANameThatMatchesIt) {
  test::Random random(1);
  for (int round = 0; round < 3000; ++round) {
    const std::string symbol =
        random.damaged(random.one_of({"__nv_static_25__c2de202b_4_a_cu_09d379b9__Z4eachIZ3runPfEUliE0_EvT_",
                                      "nvkernel_a__F1L57_2_", "void a<b(c)::{lambda(int)#1}>(d)"}));
    const KernelName name = parse_name(symbol);
    EXPECT_TRUE(name.readable.starts_with(name.base)) << symbol;
    EXPECT_TRUE(Pattern(symbol).matches(symbol)) << symbol;
  }
}

}  // namespace
}  // namespace regblame::analysis
