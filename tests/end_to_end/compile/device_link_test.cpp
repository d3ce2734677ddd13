// Relocatable code, whose true metrics come from the link.

#include "tests/support/sandbox.hpp"

namespace regblame::test {
namespace {

class DeviceLink : public Sandbox {
 protected:
  DeviceLink() {
    write("outer.cu",
          "__device__ void inner(volatile float*);\n__global__ void outer(float* p) {\n  __shared__ float s[256];\n  "
          "inner(s);\n  inner(p);\n}\nint main() { outer<<<1, 1>>>(nullptr); }\n");
    write_callee(10);
  }
  void write_callee(int values) {
    write("inner.cu", replace_all(kernel("inner", values, "__noinline__"), "__global__", "__device__"));
  }
  void link() { ok("regblame-launch nvcc -arch=sm_80 -dlink outer.o inner.o -o linked.o"); }

  void expect_bare_metrics(const std::string& nvcc, const std::string& flags) {
    write_callee(60);
    const std::string command = nvcc + " -rdc=true " + flags + " outer.cu inner.cu -dlink -o linked.o";
    const Usage expected = usage_in_report(ok(command + " -Xptxas -v --resource-usage 2>&1"));
    EXPECT_EQ(ok("rm -rf .git/regblame; regblame-launch " + command + " 2>&1"), "");
    const json kernels = ask("show")["kernels"];
    EXPECT_EQ(usage_in(kernels), expected) << command;
    EXPECT_THAT(each(kernels, "stage"), testing::Each("final"));
    EXPECT_THAT(each(kernels, "source"), testing::Each("outer.cu"));
  }
};

TEST_F(DeviceLink, AChangeToACalleeInAnotherFileIsBlamedAndBisected) {
  commit("start");
  compile("-rdc=true outer.cu inner.cu");
  EXPECT_EQ(ask("show")["kernels"].at(0)["stage"], "before_link");
  EXPECT_THAT(ask("check", 2)["doubts"].at(0), HasSubstr("cannot judge"));
  link();
  EXPECT_EQ(ask("check")["passed"], true);
  write_callee(100);
  const std::string grown = commit("grow the callee");
  link();  // with a stale object, whose metrics are still the parent's
  EXPECT_EQ(ask("show HEAD")["kernels"].at(0)["stage"], "before_link");
  EXPECT_THAT(ask("diff HEAD~ HEAD")["changes"], IsEmpty());
  compile("-rdc=true inner.cu");
  link();
  EXPECT_GT(registers("outer"), 100);
  EXPECT_EQ(ask("blame")["findings"].at(0)["commit"], grown);
  const json finding = ask("bisect outer")["findings"].at(0);
  EXPECT_THAT(each(finding["hunks"], "file"), ElementsAre("inner.cu"));
  EXPECT_EQ(finding["after"]["registers"], registers("outer"));

  EXPECT_EQ(sh("ar rc libinner.a inner.o && REGBLAME_MAX_REGISTERS=64 regblame-launch nvcc -arch=sm_80 outer.o -L. "
               "-linner -o program.out")
                .status,
            1);
  EXPECT_FALSE(exists("program.out"));
}

TEST_F(DeviceLink, ALinkThatFailsIsRecordedWithItsMetricsAndIsNoAllClear) {
  ok("sed -i 's/void outer/void __launch_bounds__(1024, 1) outer/' outer.cu");
  commit("start");
  compile("-rdc=true outer.cu inner.cu");
  link();
  write_callee(100);
  const std::string grown = commit("outgrow the caller's cap");
  compile("-rdc=true inner.cu");
  const std::string command = "nvcc -arch=sm_80 -dlink outer.o inner.o -o linked.o";
  const system::Outcome failed = sh("regblame-launch " + command);
  EXPECT_EQ(failed.status, sh(command).status);
  EXPECT_EQ(failed.err, sh(command).err);

  const json finding = ask("blame")["findings"].at(0);
  EXPECT_EQ(finding["commit"], grown);
  EXPECT_EQ(finding["after"]["link_failed"], true);
  EXPECT_THAT(failed.err, HasSubstr("with regcount of " + finding["after"]["registers"].dump()));
  EXPECT_THAT(ask("check", 2)["unmeasured"].at(0)["reason"], HasSubstr("its device link failed"));
  EXPECT_THAT(sh("regblame doctor").out, Not(HasSubstr("in front of the link")));
}

TEST_F(DeviceLink, MetricsEqualThoseOfBareNvlink) {
  expect_bare_metrics("nvcc", "-gencode arch=compute_80,code=sm_80 -gencode arch=compute_90,code=sm_90");
}

TEST_F(DeviceLink, SoDoThoseOfCuda12) {
  const std::string nvcc = extra_nvcc("cuda-12.0");
  REGBLAME_NEEDS(!nvcc.empty(), "CUDA 12.0");
  expect_bare_metrics(nvcc, "-arch=sm_90");
}

TEST_F(DeviceLink, WithLinkTimeOptimisationTheMetricsComeAtTheLink) {
  const std::string nvcc = extra_nvcc("cuda-13.2");
  REGBLAME_NEEDS(!nvcc.empty(), "CUDA 13.2");
  const std::string compiler = "regblame-launch " + nvcc + " -arch=sm_80 -dlto ";
  commit("start");
  ok(compiler + "-dc outer.cu && " + compiler + "-dc inner.cu");
  EXPECT_THAT(ask("show")["unmeasured"].at(0)["reason"], HasSubstr("device link"));
  const std::string objects = "-dlink outer.o inner.o -o linked.o";
  EXPECT_EQ(ok(compiler + objects + " 2>&1"), "");
  const json shown = ask("show");
  EXPECT_THAT(shown["unmeasured"], IsEmpty());
  EXPECT_THAT(each(shown["kernels"], "source"), ElementsAre("outer.cu"));
  EXPECT_EQ(usage_in(shown["kernels"]),
            usage_in_report(ok(nvcc + " -arch=sm_80 -dlto -Xptxas -v " + objects + " 2>&1")));
}

}  // namespace
}  // namespace regblame::test
