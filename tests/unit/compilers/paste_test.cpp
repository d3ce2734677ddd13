#include "targets/nvidia/pastes/paste.hpp"

#include <gmock/gmock.h>

#include "analysis/vocabulary.hpp"
#include "tests/support/random.hpp"

namespace regblame::targets::nvidia {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

/// "SYMBOL REGISTERS/SPILLS/STACK/SHARED" for each, with "?" for what is unknown.
Strings rows_of(const std::string& text) {
  Strings rows;
  for (const Kernel& kernel : read_paste(text).kernels) {
    Strings metrics;
    for (const Metric metric : analysis::metrics_of(kernel))
      metrics.push_back(value_of(kernel, metric) ? std::to_string(value_of(kernel, metric).value_or(0)) : "?");
    rows.push_back(kernel.symbol + " " + join(metrics, "/"));
  }
  return rows;
}

TEST(Pastes, ANameThatWrapsAnywhereIsWholeAgain) {
  test::Random random(21);
  const std::string symbol = "_Z6advectiPfS_S_";
  for (int round = 0; round < 300; ++round) {
    const std::string ending = random.one_of({"\n", "\r\n", "\n\n"});
    const auto wrapped = [&] { return std::string(symbol).insert(2 + random.below(symbol.size() - 2), ending); };
    const std::string quote = random.one_of({"'", "\u2019"});
    const std::string text = "ptxas info : Compiling entry function " + random.one_of({"'", "\u2018"}) + wrapped() +
                             quote + random.one_of({" ", ending}) + "for 'sm_20'" + ending +
                             "ptxas info : Function properties for " + wrapped() + ending +
                             "8 bytes stack frame, 4 bytes spill stores," + random.one_of({" ", ending}) +
                             "2 bytes spill loads" + ending + "ptxas info : Used 24 registers, 64" +
                             random.one_of({" ", ending}) + "bytes smem" + ending + "Thanks" + ending;
    EXPECT_THAT(rows_of(text), ElementsAre(symbol + " 24/6/8/64")) << text;
    EXPECT_LE(read_paste(random.damaged(text)).kernels.size(), 4);
  }
}

TEST(Pastes, MetricsWithNoNameAreGivenToNobody) {
  EXPECT_THAT(rows_of("lmem = 20\nsmem = 72\nreg  = 23\n\nlmem = 0\nsmem = 8\nreg = 9\n"),
              ElementsAre(" 23/?/?/72", " 9/?/?/8"));
  EXPECT_THAT(
      rows_of("72 bytes stack frame, 68 bytes spill stores, 196 bytes spill loads\nptxas info : Used 7 registers\n"),
      ElementsAre(" 7/264/72/0"));
  EXPECT_THAT(rows_of("ptxas info : Compiling entry function 'k' for 'sm_35'\nptxas info : Used 21 "
                      "registers\nthen:\nptxas info : Used 13 registers\n"),
              ElementsAre("k 21/?/?/0", " 13/?/?/0"));
  EXPECT_THAT(rows_of("REG:56 STACK:400 SHARED:0 LOCAL:0 CONSTANT[0]:560\n"), ElementsAre(" 56/?/400/0"));
}

TEST(Pastes, ALineAfterSeveralFunctionsIsNotTakenForTheLastOnes) {
  const std::string blocks =
      "ptxas info : Function properties for k\n32 bytes stack frame, 32 bytes spill stores, 32 bytes spill loads\n"
      "ptxas info : Function properties for f\n0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads\n";
  EXPECT_THAT(rows_of(blocks + "ptxas info : Used 29 registers\n"),
              ElementsAre("k ?/64/32/?", "f ?/0/0/?", " 29/?/?/0"));
}

TEST(Pastes, TheDriversLinkerIsRead) {
  EXPECT_THAT(rows_of("info    : 0 bytes gmem\ninfo    : Function properties for 'k':\ninfo    : used 8 registers, 16 "
                      "stack, 64 bytes smem, 0 bytes lmem\n"),
              ElementsAre("k 8/?/16/64"));
}

TEST(Pastes, WarningsAndErrorsGiveTheirMetricsOnce) {
  const std::string spilled =
      "12:00 ptxas warning : Registers are spilled to local memory in function 'k', 220 bytes spill stores, 236 bytes "
      "spill loads\n";
  EXPECT_THAT(
      rows_of(spilled +
              "ptxas warning : Local memory used for function 'k', size of stack frame: 128 bytes [C:\\a.vcxproj]\n"
              "ptxas error   : Entry function 't' uses too much shared data (0xc800 bytes, 0xc000 max)\n"),
      ElementsAre("k ?/456/128/?", "t ?/?/?/51200"));
  EXPECT_THAT(
      rows_of(spilled +
              "ptxas info : Compiling entry function 'k' for 'sm_80'\nptxas info : Function properties for k\n"
              "8 bytes stack frame, 220 bytes spill stores, 236 bytes spill loads\nptxas info : Used 32 registers\n"),
      ElementsAre("k 32/456/8/0"));
  EXPECT_THAT(
      read_paste(
          "nvlink error   : entry function 'k' with max regcount of 64 calls function '_Z1fv' with regcount of 174\n")
          .kernels.at(0)
          .notes,
      ElementsAre(HasSubstr("64 registers, and calls f, which takes 174")));
}

TEST(Pastes, WhatDiffersFromADumpIsExplainedAndProseIsCounted) {
  const Inspection found = read_paste(
      "It has 40 registers.\narch = sm_90\nGLOBAL:51\nFunction k:\nREG:56 STACK:0 SHARED:21024 LOCAL:0 CONSTANT[0]:560 "
      "TEXTURE:0\n");
  EXPECT_EQ(found.kernels.at(0)[metric::shared_bytes], 20000);
  EXPECT_THAT(found.contexts.at(5).remarks,
              ElementsAre(HasSubstr("SHARED:21024"), HasSubstr("LOCAL"), HasSubstr("TEXTURE")));
  EXPECT_THAT(found.remarks, ElementsAre(HasSubstr("GLOBAL, 51")));
  EXPECT_THAT(found.unused_lines, ElementsAre(1));
  EXPECT_EQ(target().most_registers("sm_30"), 63);
  EXPECT_EQ(target().most_registers("sm_35"), 255);
}

TEST(Pastes, LinesThatRanTogetherOrBrokeInAWordAreMended) {
  const std::string entry = "ptxas info : Compiling entry function 'k' for 'sm_80'";
  const std::string block = entry +
                            " ptxas info : Function properties for k 16 bytes stack frame, 8 bytes spill stores, 8 "
                            "bytes spill loads ptxas info : Used 64 registers ";
  EXPECT_THAT(rows_of(block + block), ElementsAre("k 64/16/16/0", "k 64/16/16/0"));
  EXPECT_THAT(
      rows_of("Function a: REG:8 STACK:0 SHARED:4 LOCAL:0 Function b: REG:9 STACK:0\nSHARED:8 LOCAL:0 CONSTANT[0]:8"),
      ElementsAre("a 8/?/0/4", "b 9/?/0/8"));
  const std::string used = "ptxas info : Used 24 registers, 4096 bytes smem";
  for (std::size_t at = used.find(',') + 1; at < used.size(); ++at)
    EXPECT_THAT(rows_of(entry + "\n" + std::string(used).insert(at, "\n")), ElementsAre("k 24/?/?/4096")) << at;
  EXPECT_THAT(rows_of(entry + "\nptxas info : Used **64** registers, 49,152 bytes smem"),
              ElementsAre("k 64/?/?/49152"));
  EXPECT_THAT(rows_of(entry + "\nptxas info : Used 64 registers, ..."), ElementsAre("k 64/?/?/?"));
}

TEST(Pastes, AfterACutTheMetricsAreTheNextKernels) {
  EXPECT_THAT(
      rows_of("ptxas info : Compiling entry function 'a' for 'sm_80'\n...\nptxas info : Function properties for b\n"
              "8 bytes stack frame, 32 bytes spill stores, 32 bytes spill loads\nptxas info : Used 255 registers\n"),
      ElementsAre("a ?/?/?/?", "b 255/64/8/0"));
}

}  // namespace
}  // namespace regblame::targets::nvidia
