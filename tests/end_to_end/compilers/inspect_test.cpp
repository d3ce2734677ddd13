#include "tests/support/sandbox.hpp"

namespace regblame::test {
namespace {

class Inspect : public Sandbox {};

TEST_F(Inspect, EveryFixtureGivesTheValuesBesideIt) {
  std::size_t logs = 0;
  for (const fs::directory_entry& entry :
       fs::directory_iterator(fs::path(REGBLAME_SOURCE_DIR) / "tests/fixtures/reports")) {
    if (entry.path().extension() != ".log") continue;
    ++logs;
    const json expected = json::parse(system::read_file(fs::path(entry.path()).replace_extension(".json")))["kernels"];
    const json found = ask("inspect - < " + shell_word(entry.path().string()), expected.empty() ? 2 : 0)["kernels"];
    ASSERT_EQ(found.size(), expected.size()) << entry.path();
    for (std::size_t at = 0; at < found.size(); ++at) {
      for (const auto& [key, value] : expected[at].items())
        EXPECT_EQ(found[at].at(key), value) << entry.path() << " " << key;
    }
  }
  EXPECT_EQ(logs, 20);
}

TEST_F(Inspect, MixedJobsAndAFileWithNoMetricsAreSaidToBeThat) {
  EXPECT_THAT(sh("regblame inspect \"$SOURCES/tests/fixtures/reports/ptxas-make-j-interleaved.log\"").err,
              HasSubstr("parallel jobs are mixed"));
  EXPECT_THAT(sh("echo hello | regblame inspect -").err, HasSubstr("holds no resource usage"));
  EXPECT_THAT(sh("echo ptxas | iconv -t UTF-16 | regblame inspect -").err, HasSubstr("UTF-16"));
}

TEST_F(Inspect, ObjectsLibrariesAndCubinsGivePtxasMetrics) {
  REGBLAME_NEEDS(sh("command -v cuobjdump").status == 0, "cuobjdump");
  write("a.cu",
        "__global__ void k(float* p) { __shared__ float s[256]; s[threadIdx.x] = p[0]; __syncthreads(); p[1] = s[3]; "
        "}\n");
  const auto expected = bare("-arch=sm_90 a.cu").begin()->second;
  ok("nvcc -arch=sm_90 -c a.cu && nvcc -arch=sm_90 -cubin a.cu && ar rc liba.a a.o");
  for (const std::string file : {"a.o", "a.cubin", "liba.a"}) {
    const json found = ask("inspect " + file)["kernels"].at(0);
    EXPECT_EQ(found["arch"], "sm_90");
    EXPECT_EQ(found["registers"], expected[0]);
    EXPECT_EQ(found["shared_bytes"], expected[4]);
    EXPECT_EQ(found["spill_store_bytes"], expected[2]);
  }
}

TEST_F(Inspect, ARecordedLogHoldsForItsCommitAlone) {
  const auto record = [&](const std::string& symbol, int count) {
    write("../ci.log", "ptxas info : Compiling entry function '" + symbol + "' for 'sm_80'\nptxas info : Used " +
                           std::to_string(count) + " registers\n");
    std::string id = commit("built elsewhere");
    ok("regblame inspect ../ci.log --record HEAD");
    return id;
  };
  record("_Z7blur_v1Pf", 20);
  const std::string grown = record("_Z7blur_v2Pf", 30);
  EXPECT_EQ(registers("blur"), 30);
  commit("no log");
  EXPECT_THAT(ask("show HEAD")["kernels"], IsEmpty());
  EXPECT_EQ(ask("blame")["findings"].at(0)["commit"], grown);
  EXPECT_THAT(ask("bisect blur")["findings"].at(0)["notes"].at(0), HasSubstr("recorded on this machine"));
}

TEST_F(Inspect, NsightComputesReportGivesRegistersAndTheBlock) {
  const std::string launch =
      "  void relax<4>(const float *, int) (2048, 1, 1)x(32, 32, 1), Context 1, Stream 7, Device 0, CC 8.6\r\n"
      "    Block Size                                                 1,024\r\n"
      "    Registers Per Thread             register/thread              62\r\n"
      "    Dynamic Shared Memory Per Block       byte/block               0\r\n"
      "    Static Shared Memory Per Block       Kbyte/block            4.10\r\n";
  write("report.txt", launch + launch +
                          "  fill(float *), 2022-Jan-05 10:00:00, Context 1, Stream 7\n"
                          "    launch__registers_per_thread   register/thread   16\n"
                          "    launch__shared_mem_per_block_static   byte/block   512\n");
  const json kernels = ask("inspect report.txt")["kernels"];
  EXPECT_THAT(each(kernels, "name"), ElementsAre("relax<4>", "fill"));
  EXPECT_THAT(each(kernels, "registers"), ElementsAre(62, 16));
  EXPECT_THAT(each(kernels, "threads"), ElementsAre(1024, nullptr));
  EXPECT_THAT(each(kernels, "shared_bytes"), ElementsAre(nullptr, 512));
  EXPECT_EQ(kernels.at(0)["arch"], "sm_86");
  EXPECT_THAT(each(ask("inspect <(sed 's/^/12:00 0: /' report.txt)")["kernels"], "name"),
              ElementsAre("relax<4>", "fill"));
  EXPECT_THAT(sh("(grep fill report.txt; cat report.txt) | regblame inspect -").err, HasSubstr("are mixed"));
}

}  // namespace
}  // namespace regblame::test
