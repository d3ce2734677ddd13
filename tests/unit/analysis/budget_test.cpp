#include <gmock/gmock.h>

#include "analysis/budget/judge.hpp"
#include "output/text/diagnostics.hpp"
#include "tests/support/random.hpp"

namespace regblame::analysis {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

Kernel built(const std::string& symbol, std::int64_t registers, std::int64_t spills = 0,
             const std::string& arch = "sm_90") {
  Kernel kernel;
  kernel.symbol = symbol;
  kernel.arch = arch;
  kernel.source = "src/a.cu";
  kernel.toolchain = "nvcc 13.0.88";
  kernel[metric::registers] = registers;
  kernel[metric::stack_bytes] = kernel[metric::spill_store_bytes] = spills;
  kernel[metric::spill_load_bytes] = kernel[metric::shared_bytes] = 0;
  return kernel;
}

Strings verdicts(const std::string& toml, const Kernels& kernels, const std::string& lock = "") {
  Strings lines;
  for (const Violation& v : judge(kernels, {parse_config(toml), parse_lock(lock)}).violations) {
    lines.push_back(join({v.kernel.symbol, std::string(name_of(v.limit)), std::string(name_of(v.level))}, " "));
  }
  return lines;
}

std::string error_in(const std::string& toml) {
  try {
    parse_config(toml);
  } catch (const FileError& error) {
    return output::diagnostic_for(error);
  }
  return "no error";
}

constexpr const char* two_rules =
    "[[budget]]\nregisters = 128\nspill_bytes = 0\n\n[[budget]]\nkernel = \"attention*\"\narch = \"sm_9*\"\nregisters "
    "= 168\nlevel = \"warn\"\n";

TEST(Budget, EveryMatchingRuleAppliesAndForOneKeyTheLastWins) {
  EXPECT_THAT(verdicts(two_rules, {built("ns::attention<3>(int)", 168), built("other", 128)}), IsEmpty());
  EXPECT_THAT(verdicts(two_rules, {built("attention", 169, 4)}),
              ElementsAre("attention spill_bytes error", "attention registers warn"));
  EXPECT_THAT(verdicts(two_rules, {built("attention", 129, 0, "sm_80")}), ElementsAre("attention registers error"));
}

TEST(Budget, ASourceGlobTakesTheUsualForms) {
  for (const std::string glob : {"src/*", "a.cu", "**/a.cu", "src/**/*.cu", "./src/a.cu", "src/"}) {
    EXPECT_EQ(verdicts("[[budget]]\nregisters = 1\nsource = '" + glob + "'", {built("k", 8)}).size(), 1) << glob;
  }
  EXPECT_THAT(verdicts("[[budget]]\nregisters = 1\nsource = 'lib/*'", {built("k", 8)}), IsEmpty());
}

TEST(Budget, AnUnknownMetricIsUndecidedAndNotZero) {
  Kernel kernel = built("k", 8);
  kernel[metric::spill_store_bytes].reset();
  EXPECT_EQ(judge({kernel}, {parse_config(two_rules), {}}).undecided.size(), 1);
}

TEST(Budget, AFloorThatIsMissedOnlyAtAGuessedBlockSizeWarns) {
  EXPECT_THAT(verdicts("[[budget]]\nmin_blocks_per_sm = 4", {built("k", 72)}), ElementsAre("k min_blocks_per_sm warn"));
  EXPECT_THAT(verdicts("[[budget]]\nmin_blocks_per_sm = 4", {built("k", 168)}),
              ElementsAre("k min_blocks_per_sm error"));
  EXPECT_THAT(verdicts("[[budget]]\nmin_blocks_per_sm = 4\nthreads = 256", {built("k", 72)}),
              ElementsAre("k min_blocks_per_sm error"));
}

TEST(Budget, AMistakeIsNamedWithItsLine) {
  EXPECT_EQ(error_in("[[budget]]\n\nspills = 0"),
            "regblame.toml:3: error: unknown key 'spills'; did you mean 'spill_bytes'?");
  EXPECT_THAT(error_in("[[budget]]\nmax_registers = 0"), HasSubstr("did you mean 'registers'"));
  EXPECT_THAT(error_in("[[budgets]]"), HasSubstr("did you mean 'budget'"));
  EXPECT_THAT(error_in("[[budget]]\nregisters = \"64\""),
              HasSubstr(":2: error: 'registers' must be a whole number, with no quotes"));
  EXPECT_THAT(error_in("[[budget]]\nregisters = -1"), HasSubstr("must be from 0"));
  EXPECT_THAT(error_in("[[budget]]\nmin_occupancy = 50"), HasSubstr("for 50% write 0.5"));
  EXPECT_THAT(error_in("registers = 64"), HasSubstr("under a [[budget]] line"));
  EXPECT_THAT(error_in("[[budget]]\nlevel = 'fatal'"), HasSubstr("\"error\", \"warn\""));
  EXPECT_THAT(error_in(replace_all(std::string(100'000, 'x'), "x", "a.") + "b = 1"), HasSubstr("at most 200 dots"));
}

TEST(Budget, AFileAsPeopleSaveItMeansTheSame) {
  const Kernels kernels{built("attention", 169, 4)};
  EXPECT_EQ(verdicts("\xEF\xBB\xBF" +
                         replace_all(replace_all(replace_all(two_rules, "\n", "\r\n\r\n"), "registers", "Registers"),
                                     "warn", "WARN"),
                     kernels),
            verdicts(two_rules, kernels));
}

TEST(Budget, ADamagedFileIsReadOrRefusedWithAPlace) {
  test::Random random(9);
  for (int round = 0; round < 2000; ++round) {
    EXPECT_THAT(error_in(random.damaged(two_rules)), testing::AnyOf("no error", testing::StartsWith("regblame.toml:")));
  }
}

}  // namespace
}  // namespace regblame::analysis
