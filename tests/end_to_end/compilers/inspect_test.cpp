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
  EXPECT_THAT(sh("echo hello | regblame inspect -").err, HasSubstr("holds no figures"));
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

}  // namespace
}  // namespace regblame::test
