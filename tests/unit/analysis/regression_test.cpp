// What counts as worse than the base, on plain values.

#include "analysis/budget/regression.hpp"

#include <gmock/gmock.h>

#include "output/text/diagnostics.hpp"

namespace regblame::analysis {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

Kernel with(std::int64_t registers, std::int64_t shared = 0, std::int64_t spills = 0) {
  Kernel kernel;
  kernel.symbol = "k";
  kernel.source = "a.cu";
  kernel.arch = "sm_80";
  kernel[metric::registers] = registers;
  kernel[metric::shared_bytes] = shared;
  kernel[metric::spill_store_bytes] = spills;
  kernel[metric::spill_load_bytes] = kernel[metric::stack_bytes] = 0;
  return kernel;
}

Strings losses(const std::optional<Kernel>& before, const Kernel& after, const std::string& allowed = "",
               const std::string& config = "") {
  const std::string lock =
      allowed.empty() ? "" : "[[allow]]\nkernel = 'k'\nsource = 'a.cu'\narch = 'sm_80'\n" + allowed;
  const Change change{before ? ChangeStatus::changed : ChangeStatus::added, before, after, Match::symbol, {}};
  Strings found;
  for (const Violation& violation :
       regressions({change}, {after}, {parse_config(config), parse_lock(lock)}, {}).violations)
    found.push_back(std::string(name_of(violation.level)) + ": " + output::summary_of(violation));
  return found;
}

TEST(Regression, WithNoBlockSizeKnownOnlyALossAtEverySizeIsAnError) {
  EXPECT_THAT(losses(with(32), with(40)), ElementsAre(HasSubstr("error: k fits 6 blocks")));
  EXPECT_THAT(losses(with(40), with(48)), ElementsAre(HasSubstr("warn: k fits 5 blocks")));
  EXPECT_THAT(losses(with(40), with(48), "", "[[budget]]\nthreads = 256"), ElementsAre(HasSubstr("error: ")));
}

TEST(Regression, AnAllowanceExcusesItsOwnMetricAndNoOtherLoss) {
  const std::string threads = "[[budget]]\nthreads = 256";
  EXPECT_THAT(losses(with(32), with(48), "registers = 48", threads), IsEmpty());
  EXPECT_THAT(losses(with(32), with(48), "min_blocks_per_sm = 5", threads), IsEmpty());
  EXPECT_THAT(losses(with(32), with(64), "min_blocks_per_sm = 5", threads), ElementsAre(HasSubstr("4 blocks")));
  EXPECT_THAT(losses(with(48), with(48, 48000), "registers = 48", threads), ElementsAre(HasSubstr("3 blocks")));
  EXPECT_THAT(losses(with(32), with(48, 0, 8), "spill_bytes = 8", threads), ElementsAre(HasSubstr("5 blocks")));
}

TEST(Regression, ANewKernelIsCalledNewAndASourceThatIsOffIsSilent) {
  EXPECT_THAT(losses(std::nullopt, with(32, 0, 8)),
              ElementsAre("error: k is new, and uses 8 bytes of spills on sm_80"));
  EXPECT_THAT(
      losses(with(32), with(64, 0, 8), "", "[[budget]]\nsource = 'a.cu'\nlevel = 'off'\n[[budget]]\nlevel = 'error'"),
      IsEmpty());
}

Kernel launched(Kernel kernel, std::initializer_list<std::int64_t> sizes) {
  for (const std::int64_t threads : sizes) kernel.in_source.sites.push_back({threads, 0});
  return kernel;
}

Kernel with_stack(std::int64_t bytes) {
  Kernel kernel = with(32);
  kernel[metric::stack_bytes] = bytes;
  return kernel;
}

TEST(Regression, EachSideIsJudgedAtItsOwnLaunchSize) {
  EXPECT_THAT(losses(launched(with(32), {256}), launched(with(32), {32})),
              ElementsAre("error: k reaches 50% occupancy on sm_80; the base had 100%"));
  EXPECT_THAT(losses(launched(with(40), {1024}), launched(with(48), {128})), IsEmpty());
  EXPECT_THAT(losses(launched(with(32), {256}), launched(with(32), {256, 32})), IsEmpty());
  Kernel with_dynamic_shared = launched(with(32), {256});
  with_dynamic_shared.in_source.sites[0].dynamic_shared_bytes = 40000;
  EXPECT_THAT(losses(launched(with(32), {256}), with_dynamic_shared), ElementsAre(HasSubstr("error: k reaches 50%")));
}

TEST(Regression, AKernelThatCannotLaunchFailsUnlessTheBaseCouldNotEither) {
  const auto cannot_launch = ElementsAre(testing::ContainsRegex("^error: .*cannot launch with 1024"));
  EXPECT_THAT(losses(launched(with(72), {256}), launched(with(72), {1024})), cannot_launch);
  EXPECT_THAT(losses(launched(with(72), {256}), launched(with(72), {256, 1024})), cannot_launch);
  EXPECT_THAT(losses(std::nullopt, launched(with(72), {1024})), cannot_launch);
  EXPECT_THAT(losses(launched(with(72), {256}), launched(with(72), {1024}), "spill_bytes = 8"), cannot_launch);
  EXPECT_THAT(losses(launched(with(72), {1024}), launched(with(80), {1024})), IsEmpty());
}

TEST(Regression, ATeamSetsALevelForEachKindOfLossAndATolerance) {
  const std::string at_256 = "[[budget]]\nthreads = 256\n[base]\n";
  EXPECT_THAT(losses(with(48), with(50), "", at_256), ElementsAre(HasSubstr("error: k fits 4 blocks")));
  EXPECT_THAT(losses(with(48), with(50), "", at_256 + "occupancy_tolerance = 0.2"), IsEmpty());
  EXPECT_THAT(losses(with(64), with(66), "", at_256 + "occupancy_tolerance = 0.2"), ElementsAre(HasSubstr("error: ")));
  EXPECT_THAT(losses(with(48), with(50), "", at_256 + "occupancy = 'warn'"), ElementsAre(HasSubstr("warn: ")));
  EXPECT_THAT(losses(with(32), with(32, 0, 8), "", "[base]\nspills = 'off'"), IsEmpty());
  EXPECT_THAT(losses(std::nullopt, launched(with(72), {1024}), "", "[base]\nlaunch = 'warn'"),
              ElementsAre(HasSubstr("warn: ")));
  EXPECT_THAT(losses(with(32), with_stack(144)),
              ElementsAre("warn: k uses 144 bytes of stack on sm_80; the base had 0"));
  EXPECT_THAT(losses(std::nullopt, with_stack(144), "", "[base]\nstack = 'error'"),
              ElementsAre(HasSubstr("error: k is new")));
  for (const char* mistake : {"occupancy_tolerance = 15", "occupancy_tolerance = nan", "spills = 'fail'",
                              "spill = 'off'", "sources = 'a.cu'"})
    EXPECT_THROW(parse_config(std::string("[base]\n") + mistake), FileError) << mistake;
}

TEST(Regression, StrictHoldsAgainstABaseAsItDoesForABudget) {
  Kernel debug = with(32, 0, 8);
  debug.debug = true;
  const std::string strict = "[[budget]]\nstrict = true";
  EXPECT_THAT(losses(with(32), debug), ElementsAre(HasSubstr("warn: ")));
  EXPECT_THAT(losses(with(32), debug, "", strict), ElementsAre(HasSubstr("error: ")));
  EXPECT_THAT(losses(with(40), with(48), "", strict), ElementsAre(HasSubstr("error: ")));
}

TEST(Regression, ASourceThatALaterRuleNamesIsJudgedAgain) {
  const std::string all_off = "[[budget]]\nsource = '*'\nlevel = 'off'\n[[budget]]\nregisters = 255\n";
  EXPECT_THAT(losses(with(32), with(32, 0, 8), "", all_off), IsEmpty());
  EXPECT_THAT(losses(with(32), with(32, 0, 8), "", all_off + "source = 'a.cu'"), ElementsAre(HasSubstr("error: ")));
  EXPECT_THAT(losses(with(32), with(32, 0, 8), "", all_off + "kernel = 'k'\nlevel = 'warn'"),
              ElementsAre(HasSubstr("warn: ")));
}

TEST(Regression, AnAllowanceThatIsNoNumberIsRefused) {
  for (const char* value : {"nan", "inf", "-nan"})
    EXPECT_THROW(losses(with(32), with(32, 0, 8), std::string("spill_bytes = ") + value), FileError) << value;
}

}  // namespace
}  // namespace regblame::analysis
