#include <fmt/core.h>
#include <gmock/gmock.h>

#include "targets/nvidia/ptxas.hpp"
#include "targets/nvidia/report_line.hpp"
#include "tests/support/random.hpp"

namespace regblame::targets::nvidia {
namespace {

Strings block_for(const Kernel& k) {
  return {
      fmt::format("ptxas info    : Compiling entry function '{}' for '{}'", k.symbol, k.arch),
      "ptxas info    : Function properties for " + k.symbol,
      fmt::format("    {} bytes stack frame, {} bytes spill stores, {} bytes spill loads",
                  k[metric::stack_bytes].value(), k[metric::spill_store_bytes].value(),
                  k[metric::spill_load_bytes].value()),
      fmt::format("ptxas info    : Used {} registers, used 1 barriers{}", k[metric::registers].value(),
                  k[metric::shared_bytes] == 0 ? "" : fmt::format(", {} bytes smem", k[metric::shared_bytes].value()))};
}

Kernel any_kernel(test::Random& random, int number) {
  Kernel k;
  k.symbol = "k" + std::to_string(number);
  k.arch = random.one_of({"sm_80", "sm_90a", "sm_103f"});
  k[metric::registers] = random.number(255);
  k[metric::stack_bytes] = random.number(4000);
  k[metric::spill_store_bytes] = random.number(400) - 100;
  k[metric::spill_load_bytes] = random.number(400) - 100;
  k[metric::shared_bytes] = random.number(2) * 1024;
  return k;
}

TEST(Report, MetricsComeBackHoweverTheLogIsDressed) {
  test::Random random(5);
  for (int round = 0; round < 300; ++round) {
    const std::string prefix =
        random.one_of({"", "      ", "2025-03-04T10:15:30.1234567Z ", "\x1b[0m", "3>  ", "#12 4.56 "});
    const std::string ending = random.one_of({"\n", "\r\n", "\n\n", " \n"});
    Kernels kernels;
    std::string log = random.one_of({"", "\xEF\xBB\xBF"});
    for (int number = 0; number < 4; ++number) {
      for (const std::string& line : block_for(kernels.emplace_back(any_kernel(random, number))))
        log.append(prefix).append(line).append(ending);
    }
    const Kernels found = parse_report(round % 2 == 0 ? log : replace_all(log, "    ", " ")).compiled;
    ASSERT_EQ(found.size(), kernels.size());
    for (std::size_t at = 0; at < found.size(); ++at) {
      kernels[at][metric::barriers] = 1;
      EXPECT_EQ(found[at].symbol + found[at].arch + metrics_key(found[at]),
                kernels[at].symbol + kernels[at].arch + metrics_key(kernels[at]))
          << log;
    }
  }
}

TEST(Report, MixedJobsNeverGiveAKernelAnothersMetric) {
  test::Random random(6);
  std::size_t unknown = 0;
  for (int round = 0; round < 500; ++round) {
    const Kernels kernels{any_kernel(random, 0), any_kernel(random, 1), any_kernel(random, 2)};
    std::vector<Strings> jobs{block_for(kernels[0]), block_for(kernels[1]), block_for(kernels[2])};
    std::string log;
    while (!jobs.empty()) {
      Strings& job = jobs[random.below(jobs.size())];
      log += job[0] + "\n";
      job.erase(job.begin());
      std::erase(jobs, Strings{});
    }
    const Report report = parse_report(log);
    for (const Kernel& found : report.compiled) {
      EXPECT_FALSE(metrics_differ(found, kernels.at(std::stoul(found.symbol.substr(1))))) << log;
      EXPECT_TRUE(found[metric::registers] || report.mixed);
      unknown += found[metric::registers] ? 0U : 1U;
    }
  }
  EXPECT_GT(unknown, 0);
}

TEST(Report, OnlyWhatOurFlagCausedIsHidden) {
  const std::string kept =
      "a.cu(3): warning: \xff unused\nptxas warning : Registers are spilled to local memory in function 'k', 4 bytes "
      "spill stores\n"
      "ptxas info    : (C7510) Potential Performance Loss: wgmma serialized in the function 'k'\n";
  test::Random random(7);
  const std::string ours =
      "ptxas info    : Overriding maximum register limit 256 for 'k0'\nptxas info    : 0 bytes gmem\n" +
      join(block_for(any_kernel(random, 0)), "\n") + "\nptxas info    : Compile time = 1.0 ms\n";
  EXPECT_EQ(without_report(ours + kept + ours, {}), kept);
  EXPECT_EQ(without_report(ours + kept, {true, false}), ours + kept);
}

TEST(Report, APerformanceNoteStaysWithItsKernel) {
  test::Random random(8);
  const Kernels kernels =
      parse_report("ptxas info    : (C7510) Potential Performance Loss: serialized in the function 'k1'\n" +
                   join(block_for(any_kernel(random, 0)), "\n") + "\n" + join(block_for(any_kernel(random, 1)), "\n"))
          .compiled;
  EXPECT_THAT(kernels.at(0).notes, testing::IsEmpty());
  EXPECT_THAT(kernels.at(1).notes, testing::ElementsAre(testing::HasSubstr("C7510")));
}

}  // namespace
}  // namespace regblame::targets::nvidia
