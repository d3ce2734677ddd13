// A CMake project with nothing but the launcher set.

#include <set>

#include "tests/support/sandbox.hpp"

namespace regblame::test {
namespace {

class CMakeLauncher : public Sandbox {};

TEST_F(CMakeLauncher, EveryMetricEqualsBarePtxasAndASecondBuildDoesNothing) {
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
  const auto build = [&](const std::string& tree, const std::string& options) {
    EXPECT_THAT(ok("cmake -B " + tree + " -DCMAKE_CUDA_COMPILER_LAUNCHER=regblame-launch " + options +
                   " && cmake --build " + tree + " 2>&1"),
                Not(HasSubstr("ptxas")));
    EXPECT_THAT(ok("cmake --build " + tree), Not(HasSubstr("Building")));
    json shown = ask("show HEAD");
    EXPECT_EQ(shown["build"], tree);
    EXPECT_EQ(shown["kernels"][0]["launch_bound"], 1024);
    return shown;
  };
  const json by_make = build("build-make", "-G 'Unix Makefiles' -DCMAKE_CUDA_ARCHITECTURES=90-real");
  const json shown = build("build", "-G Ninja '-DCMAKE_CUDA_ARCHITECTURES=80;90'");

  const std::string architectures = "-gencode arch=compute_80,code=sm_80 -gencode arch=compute_90,code=sm_90 ";
  Usage expected = bare(architectures + "'my src/sums.cu'");
  expected.merge(bare(architectures + "-I'my include' plain.cu"));
  EXPECT_GE(expected.size(), 10);
  EXPECT_EQ(usage_in(shown["kernels"]), expected);
  EXPECT_EQ(shown["kernels"][1]["launch_bound"], 1024);
  // CUB's symbols name the list of architectures.
  std::multiset<Usage::mapped_type> for_sm_90;
  for (const auto& [key, usage] : expected) {
    if (key.starts_with("sm_90")) for_sm_90.insert(usage);
  }
  std::multiset<Usage::mapped_type> made;
  for (const auto& [key, usage] : usage_in(by_make["kernels"])) made.insert(usage);
  EXPECT_EQ(made, for_sm_90);

  const std::string text = ok("COLUMNS=100 regblame show");
  EXPECT_THAT(text,
              testing::AllOf(HasSubstr("DeviceReduceKernel<"), Not(HasSubstr("CUB_")), Not(HasSubstr("THRUST_"))));
  for (const std::string& line : split(text, "\n")) EXPECT_LE(line.size(), 100) << line;
}

}  // namespace
}  // namespace regblame::test
