// A CMake project with nothing but the launcher set.

#include "tests/support/sandbox.hpp"

namespace regblame::test {
namespace {

class CMakeLauncher : public Sandbox, public testing::WithParamInterface<const char*> {};

TEST_P(CMakeLauncher, EveryMetricEqualsBarePtxasAndASecondBuildDoesNothing) {
  write("CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.25)\nproject(p CUDA)\nadd_library(p OBJECT \"my src/sums.cu\" plain.cu)\n"
        "target_include_directories(p PRIVATE \"my include\")\n");
  write("my include/size.h", "#define SIZE 80\n");
  write("plain.cu", "#include <size.h>\n" + kernel("spills", "SIZE", "__launch_bounds__(1024, 2)"));
  write("my src/sums.cu",
        "#include <thrust/fill.h>\n#include <thrust/device_ptr.h>\n#include <cub/device/device_reduce.cuh>\n"
        "void run(float* p, size_t n) {\n  thrust::fill_n(thrust::device_pointer_cast(p), n, 1.f);\n  "
        "cub::DeviceReduce::Sum(p, n, p, p, 100);\n}\n");
  commit("start");
  const std::string built = ok(std::string("cmake -B build -G '") + GetParam() +
                               "' -DCMAKE_CUDA_COMPILER_LAUNCHER=regblame-launch '-DCMAKE_CUDA_ARCHITECTURES=80;90' && "
                               "cmake --build build 2>&1");
  EXPECT_THAT(built, Not(HasSubstr("ptxas")));
  EXPECT_THAT(ok("cmake --build build"), Not(HasSubstr("Building")));

  const std::string architectures = "-gencode arch=compute_80,code=sm_80 -gencode arch=compute_90,code=sm_90 ";
  Usage expected = bare(architectures + "'my src/sums.cu'");
  expected.merge(bare(architectures + "-I'my include' plain.cu"));
  const json shown = ask("show HEAD");
  EXPECT_EQ(shown["build"], "build");
  EXPECT_GE(expected.size(), 10);
  EXPECT_EQ(usage_in(shown["kernels"]), expected);
  EXPECT_EQ(shown["kernels"][0]["launch_bound"], 1024);
  EXPECT_EQ(shown["kernels"][1]["launch_bound"], 1024);

  const std::string text = ok("COLUMNS=100 regblame show");
  EXPECT_THAT(text,
              testing::AllOf(HasSubstr("DeviceReduceKernel<"), Not(HasSubstr("CUB_")), Not(HasSubstr("THRUST_"))));
  for (const std::string& line : split(text, "\n")) EXPECT_LE(line.size(), 100) << line;
}

INSTANTIATE_TEST_SUITE_P(Generators, CMakeLauncher, testing::Values("Ninja", "Unix Makefiles"),
                         [](const auto& test) { return replace_all(test.param, " ", ""); });

}  // namespace
}  // namespace regblame::test
