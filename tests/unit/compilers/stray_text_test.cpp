// What compilers, profilers and users put around the text that is wanted.

#include <gmock/gmock.h>

#include "analysis/launch/triton.hpp"
#include "analysis/names/name.hpp"
#include "model/text.hpp"
#include "targets/amd/assembly.hpp"
#include "targets/nvidia/pastes/profile.hpp"
#include "tests/support/random.hpp"
#include "toolchains/command.hpp"
#include "trace/tally.cpp"  // NOLINT(bugprone-suspicious-include): its library exports nothing

namespace regblame {
namespace {

using testing::ElementsAre;

TEST(HeaderList, OnlyRulesForTheSourceCount) {
  EXPECT_THAT(
      toolchains::parse_header_list("hipcc-cmd: /bin/clang -x hip a.hip\nHIP_PATH: /usr\nnote: compiling a.hip\n"
                                    "unit: src/a.hip \\\n b.h\nunit: src/a.hip c.h\n",
                                    "/p/src/a.hip"),
      ElementsAre("src/a.hip", "b.h", "src/a.hip", "c.h"));
}

TEST(LoopNames, ThePathThatNvcPutsInFrontIsNoPartOfThem) {
  const std::string plain = analysis::parse_name("relax_2_gpu").signature;
  for (const char* symbol : {"_6heat_c_relax_2_gpu", "_13_src_x_heat_c_relax_2_gpu", "_43d_c_relax_2_gpu"})
    EXPECT_EQ(analysis::parse_name(symbol).signature, plain) << symbol;
  EXPECT_NE(analysis::parse_name("_4fast_relax_2_gpu").signature, plain);
}

TEST(UsersText, ReordersNothingAndCommandsNoCiService) {
  EXPECT_EQ(printable("a\xE2\x80\xAE"
                      "b\xE2\x81\xA9"
                      "c\xE2\x80\x94"),
            "a\\u202eb\\u2069c\xE2\x80\x94");  // NOLINT(misc-misleading-bidirectional)
  EXPECT_EQ(printable(" ::error::a.cu"), " \\x3a:error::a.cu");
  EXPECT_EQ(printable("a ##[group] ns::k"), "a \\x23#[group] ns::k");
}

TEST(Tally, ALaunchThatHadNotEndedIsLeftOutAndToldOf) {
  trace::Tally tally;
  trace::KernelRecord record{};
  record.kind = trace::concurrent_kernel_kind;
  record.name = "k";
  record.start = 100;
  tally.add(record);
  record.end = 150;
  tally.add(record);
  EXPECT_THAT(tally.text(), testing::AllOf(testing::EndsWith(" 1 50 0 k\n"), testing::HasSubstr("had not ended")));
}

TEST(Pastes, ADamagedOneGivesNoMoreKernelsThanItHasLines) {
  test::Random random(22);
  for (int round = 0; round < 2000; ++round) {
    const std::string assembly = random.damaged(
        ".amdhsa_kernel k\n; Kernel info:\n; NumVgprs: 7\n; Occupancy: 8\namdhsa.kernels:\n  - .name: k\n    "
        ".vgpr_count: 7\n");
    EXPECT_LE(targets::amd::parse_assembly(assembly).kernels.size(), lines_of(assembly).size());
    const std::string profile = random.damaged(
        " k(int) (1, 1, 1)x(64, 1, 1), Context 1, CC 8.0\n Block Size 64\n Registers Per Thread register/thread 9\n");
    try {
      for (const Kernel& kernel : targets::nvidia::parse_profile(profile)) EXPECT_GE(kernel[metric::registers], 0);
    } catch (const std::runtime_error& error) {
      EXPECT_THAT(error.what(), testing::HasSubstr("are mixed"));
    }
    const auto launch =
        analysis::launch_in_metadata(random.damaged(R"({"num_warps": 4, "shared": 9, "target": {"warp_size": 64}})"));
    EXPECT_LE(launch.value_or(LaunchShape{}).threads, largest_block);
  }
}

}  // namespace
}  // namespace regblame
