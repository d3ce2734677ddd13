// explain and try, on examples/questions: one test for each question of docs/tuning.md.

#include "tests/support/sandbox.hpp"

namespace regblame::test {
namespace {

class Questions : public Sandbox {
 protected:
  void build_example(const std::string& name) {
    ok("cp \"$SOURCES/examples/questions/" + name + "\" .");
    commit("start");
    compile(name);
  }
  bool lacks_disassembler() { return sh("command -v nvdisasm cuobjdump | wc -l").out != "2\n"; }
  static std::int64_t sum_of(const json& lines) {
    std::int64_t sum = 0;
    for (const json& line : lines) sum += line["count"].get<std::int64_t>();
    return sum;
  }
};

TEST_F(Questions, WhatDoTheMetricsMean) {
  REGBLAME_NEEDS(!lacks_disassembler(), "cuobjdump");
  build_example("usage.cu");
  EXPECT_THAT(ok("regblame explain smooth"),
              testing::AllOf(HasSubstr("limits nothing"), HasSubstr("(SHARED): 1032 bytes"), Not(HasSubstr("STACK"))));
  EXPECT_THAT(ok("nvcc -arch=sm_80 -dc usage.cu && cuobjdump -res-usage usage.o | regblame inspect - --explain"),
              testing::AllOf(HasSubstr("CONSTANT[0]"), HasSubstr("often shows REG:0")));
}

TEST_F(Questions, WhyDoesItUseLocalMemory) {
  REGBLAME_NEEDS(!lacks_disassembler(), "nvdisasm");
  build_example("local_memory.cu");
  for (const auto& [name, use, line] :
       {std::tuple("histogram", "indexed_array", 5), std::tuple("wave", "math_slow_path", 10)}) {
    const json report = ask(std::string("explain ") + name)["reports"].at(0);
    EXPECT_THAT(report["spills"], IsEmpty());
    EXPECT_THAT(each(report["local_uses"], "use"), testing::Each(use));
    EXPECT_THAT(each(report["local_uses"], "line"), Contains(line));
    EXPECT_THAT(report["notes"].dump(), testing::AllOf(HasSubstr("no spills"), HasSubstr("KiB of GPU memory per SM"),
                                                       Not(HasSubstr("Spills:"))));
  }
  EXPECT_THAT(ask("explain count_paths")["reports"].at(0)["notes"].dump(),
              testing::AllOf(HasSubstr("Recursion in paths"), HasSubstr("cudaLimitStackSize")));
}

TEST_F(Questions, WhichLinesHoldTheRegisters) {
  REGBLAME_NEEDS(!lacks_disassembler(), "nvdisasm");
  build_example("pressure.cu");
  const auto metrics = bare("pressure.cu").begin()->second;
  const json report = ask("explain correlate")["reports"].at(0);
  EXPECT_GT(metrics[2], 0);
  EXPECT_EQ(sum_of(report["spills"]), metrics[2] + metrics[3]);
  const auto inlined = std::ranges::find(report["spills"], 8, [](const json& line) { return line["line"].get<int>(); });
  ASSERT_NE(inlined, report["spills"].end());
  EXPECT_EQ((*inlined)["in_loop"], true);
  EXPECT_EQ((*inlined)["called_from"]["line"], 18);
  EXPECT_THAT(report["pressure"].at(0)["count"], testing::AllOf(testing::Gt(24), testing::Le(metrics[0])));

  ok("sed -i 's/__launch_bounds__(1024, 2)//; 1i // one line more' pressure.cu");
  const json rise = ask("explain correlate --diff HEAD")["reports"].at(0)["rises"].at(0);
  EXPECT_GT(rise["after"], 40);
  EXPECT_LE(rise["before"], 32);
}

TEST_F(Questions, WithoutNvdisasmTheRestStillWorks) {
  environment_["PATH"] = replace_all(environment_["PATH"], "/.tools/utilities", "/.tools/none");
  if (sh("command -v nvdisasm").status == 0) GTEST_SKIP() << "this machine has an nvdisasm of its own";
  build_example("pressure.cu");
  EXPECT_THAT(ok("regblame explain correlate"), testing::AllOf(HasSubstr("Spills:"), HasSubstr("need nvdisasm")));
}

TEST_F(Questions, WhatDoesEachOptionCost) {
  build_example("options.cu");
  const json before = ask("show");
  const json variants =
      ask("try react --with -DCHEMISTRY --with '-DCHEMISTRY -D RADIATION -Xptxas -O1' --with -G --with -arch=sm_90")
          ["variants"];
  ASSERT_EQ(variants.size(), 4);
  for (const json& variant : variants)
    EXPECT_EQ(usage_in(variant["kernels"]), bare(variant["flags"].get<std::string>() + " options.cu"))
        << variant["flags"];
  EXPECT_EQ(ask("show"), before);
  EXPECT_THAT(ask("try react --with --no-such-flag", 2)["variants"].at(0)["error"], HasSubstr("no-such-flag"));
}

TEST_F(Questions, WhyDoesItNotLaunchWithDebugging) {
  build_example("debug_launch.cu");
  EXPECT_EQ(ask("explain gather --threads 1024")["reports"].at(0)["occupancy"]["launches"], true);
  const json report = ask("explain gather --threads 1024 --with -G")["reports"].at(0);
  EXPECT_EQ(report["occupancy"]["launches"], false);
  EXPECT_THAT(report["notes"].dump(), HasSubstr("-maxrregcount=64"));
}

TEST_F(Questions, WhichCapShouldISet) {
  build_example("caps.cu");
  const json swept = ask("try diffuse --sweep --threads 256");
  EXPECT_GE(swept["variants"].size(), 6);
  for (const json& variant : swept["variants"]) {
    EXPECT_EQ(usage_in(variant["kernels"]), bare("caps.cu " + variant["flags"].get<std::string>())) << variant["flags"];
  }
  const std::string advice = swept["advice"]["text"];
  EXPECT_THAT(advice, testing::StartsWith("__launch_bounds__(256, "));
  write("pasted.cu", replace_all(read("caps.cu"), "void diffuse", "void " + advice + " diffuse"));
  const auto pasted = bare("pasted.cu").begin()->second;
  EXPECT_EQ(swept["advice"]["kernel"]["registers"], pasted[0]);
  EXPECT_EQ(pasted[2], 0);
}

}  // namespace
}  // namespace regblame::test
