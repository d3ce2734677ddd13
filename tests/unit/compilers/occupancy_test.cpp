#include "analysis/occupancy.hpp"

#include <gmock/gmock.h>

#include "output/text/diagnostics.hpp"
#include "system/files.hpp"

namespace regblame::analysis {
namespace {

Kernel using_registers(std::int64_t registers, const std::string& arch = "sm_90") {
  Kernel kernel;
  kernel.arch = arch;
  kernel[metric::registers] = registers;
  return kernel;
}

TEST(Occupancy, EqualsWhatTheDriverSaid) {
  for (const char* name : {"h100-occupancy.tsv", "h200-occupancy.tsv"}) {
    const Strings rows = split(system::read_file(fs::path(REGBLAME_SOURCE_DIR) / "tests/fixtures" / name), "\n");
    EXPECT_GT(rows.size(), 50);
    for (const std::string& row : std::span(rows).subspan(1)) {
      const Strings fields = split(row, "\t");
      Kernel kernel = using_registers(std::stol(fields.at(0)));
      kernel[metric::shared_bytes] = std::stol(fields.at(1));
      const Occupancy found = occupancy_of(kernel, {std::stol(fields.at(2))}).value();
      EXPECT_EQ(found.resident, std::stol(fields.at(3))) << row;
      EXPECT_EQ(found.max_threads_per_block, std::stol(fields.at(4))) << row;
      EXPECT_EQ(found.launches, fields.at(5) == "yes") << row;
    }
  }
}

TEST(Occupancy, EveryArchitectureInTheTableFillsUpAndAnyOtherIsUnknown) {
  for (const std::string& number :
       split("50 52 53 60 61 62 70 72 75 80 86 87 88 89 90a 100 101 103f 110 120 121", " ")) {
    EXPECT_EQ(occupancy_of(using_registers(16, "sm_" + number), {256}).value_or(Occupancy{}).share, 1.0) << number;
  }
  for (const char* arch : {"sm_35", "sm_91", "sm_130", ""})
    EXPECT_FALSE(occupancy_of(using_registers(16, arch), {256})) << arch;
}

TEST(Occupancy, TheConsequenceNamesTheStepTheLargestBlockAndIdleLanes) {
  const Kernel before = using_registers(32, "sm_80");
  EXPECT_EQ(output::consequence(&before, using_registers(40, "sm_80"), {1024, BlockOrigin::budget}),
            "at 1024 threads: 2 -> 1 blocks per SM; back to 2 at 32 registers (block size from regblame.toml)");
  EXPECT_EQ(output::consequence(nullptr, using_registers(72), {1024, BlockOrigin::given}),
            "at 1024 threads: cannot launch; the largest block is 896 threads; it launches at 64 registers");
  EXPECT_THAT(output::consequence(nullptr, using_registers(32), {500, BlockOrigin::given}),
              testing::HasSubstr("12 lanes idle"));
}

}  // namespace
}  // namespace regblame::analysis
