// With the real clang. Debian has no OpenMP device runtime for it, so offload is linked only for bare kernels.

#include "tests/support/sandbox.hpp"

namespace regblame::test {
namespace {

class Clang : public Sandbox {
 protected:
  void SetUp() override {
    REGBLAME_NEEDS(sh("command -v clang++-22").status == 0, "clang 22");
    toolkit_ = trim(ok("dirname \"$(dirname \"$(realpath \"$(which nvcc)\")\")\""));
    if (!system::is_present(toolkit_ + "/include/curand_mtgp32_kernel.h"))
      GTEST_SKIP() << "clang needs a whole CUDA Toolkit";
    clang_ = "clang++-22 -O2 -Werror -Wno-unknown-cuda-version --offload-arch=sm_80 --cuda-path=" + toolkit_ + " ";
    write(".gitignore", "build\n*.o\n");
  }

  std::string launch(const std::string& arguments) { return ok("regblame-launch " + clang_ + arguments + " 2>&1"); }

  Usage reported(const std::string& arguments) {
    return usage_in_report(ok(clang_ + arguments + " -o \"$TMPDIR/bare\" 2>&1"));
  }

  void expect_bisected(const std::string& pattern, const std::string& grown, const std::string& file) {
    const json finding = ask("bisect " + pattern)["findings"].at(0);
    EXPECT_EQ(finding["commit"], grown) << finding["notes"];
    EXPECT_THAT(each(finding["hunks"], "file"), ElementsAre(file)) << finding["notes"];
    EXPECT_EQ(finding["after"]["registers"], registers(pattern));
  }

  std::string toolkit_;
  std::string clang_;
};

TEST_F(Clang, ACompileIsInvisibleAndItsMetricsAreClangsOwn) {
  write("a.cpp", kernel("small", 8, "__launch_bounds__(64)") + spilling_kernel("big", 64));
  EXPECT_EQ(launch("--cuda-gpu-arch=sm_90 --language=cuda -c a.cpp"), "");
  EXPECT_EQ(usage_in(ask("show")["kernels"]), reported("--cuda-gpu-arch=sm_90 -Xcuda-ptxas -v -x cuda -c a.cpp"));
  EXPECT_THAT(each(ask("show --kernel small")["kernels"], "launch_bound"), ElementsAre(64, 64));
  EXPECT_EQ(sh("REGBLAME_MAX_REGISTERS=8 regblame-launch " + clang_ + "-x cuda -c a.cpp").status, 1);
  EXPECT_FALSE(exists("a.o"));

  write("main.cpp", "int main() {}\n");
  EXPECT_EQ(ok("regblame-launch clang++-22 -Werror -c main.cpp 2>&1 && regblame-launch clang++-22 -Werror main.o 2>&1"),
            "");
}

TEST_F(Clang, AHeaderThatOnlyDeviceCodeReadsIsBisectedExplainedAndTried) {
  write("size.h", "#define SIZE 20\n");
  write("a.cu", "#ifdef __CUDA_ARCH__\n#include \"size.h\"\n#else\n#define SIZE 1\n#endif\n" + kernel("k", "SIZE"));
  commit("start");
  launch("-MD -c a.cu");
  write("size.h", "#define SIZE 60\n");
  const std::string grown = commit("more");
  EXPECT_THAT(ask("show")["kernels"], IsEmpty());
  launch("-MD -c a.cu");
  expect_bisected("k", grown, "size.h");
  const json explained = ask("explain k")["reports"].at(0);
  EXPECT_EQ(explained["kernel"]["registers"], registers("k"));
  EXPECT_EQ(explained["pressure"].at(0)["file"], "a.cu");
  EXPECT_EQ(usage_in(ask("try k --with '-Xcuda-ptxas -maxrregcount=32'")["variants"].at(0)["kernels"]),
            reported("-Xcuda-ptxas -maxrregcount=32 -Xcuda-ptxas -v -c a.cu"));
}

TEST_F(Clang, ADeviceLinkGivesTheFinalMetricsAndIsBisected) {
  const auto build = [&](const std::string& body) {
    write("b.cu", "__device__ float f(float* p) { return " + body + "; }\n");
    std::string made = commit("a callee");
    EXPECT_EQ(launch("-fgpu-rdc -c a.cu") + launch("-fgpu-rdc -c b.cu"), "");
    EXPECT_EQ(launch("--offload-link -r a.o b.o -o both.o"), "");
    return made;
  };
  write("a.cu", "__device__ float f(float*);\n__global__ void k(float* p) { *p = f(p); }\n");
  build("p[1]");
  const std::string grown = build("sin(p[1] * 1.0)");
  const std::string linked = ok(clang_ + "--offload-link -r a.o b.o -Xoffload-linker -v -o \"$TMPDIR/bare\" 2>&1");
  EXPECT_THAT(linked, HasSubstr("used " + std::to_string(registers("k")) + " registers"));
  EXPECT_THAT(each(ask("show")["kernels"], "stage"), ElementsAre("final"));
  expect_bisected("k", grown, "b.cu");
}

TEST_F(Clang, ATargetRegionIsFollowedWhenItsFileIsSavedAnew) {
  const auto build = [&](const std::string& above, const std::string& value) {
    write("new.cpp", above +
                         "void relax(volatile float* x) {\n#pragma omp target teams ompx_bare num_teams(1) "
                         "thread_limit(32)\n{\nconstexpr int n = " +
                         value +
                         ";\nfloat v[n];\n"
                         "#pragma unroll\nfor (int i = 0; i < n; ++i) v[i] = x[i];\n#pragma unroll\nfor (int i = 0; i "
                         "< n; ++i) x[i] = v[n - 1 - i];\n}\n}\n");
    ok("mv new.cpp a.cpp");
    std::string made = commit("a size");
    EXPECT_EQ(launch("-fopenmp -fopenmp-extensions -nogpulib -c a.cpp"), "");
    EXPECT_EQ(launch("-fopenmp -nogpulib -r a.o -o linked.o"), "");
    return made;
  };
  build("", "20");
  const std::string grown = build("// a line above\n", "60");
  const json finding = ask("blame")["findings"].at(0);
  EXPECT_EQ(finding["before"]["name"], "relax, target region at line 2");
  EXPECT_EQ(finding["after"]["name"], "relax, target region at line 3");
  EXPECT_EQ(finding["after"]["stage"], "final");
  expect_bisected("relax", grown, "a.cpp");
}

TEST_F(Clang, TheCMakeModuleHoldsOffloadedCxxToTheBudget) {
  write("a.cpp",
        "void axpy(float* x) {\n#pragma omp target teams distribute parallel for\nfor (int i = 0; i < 99; ++i) x[i] *= "
        "2;\n}\n");
  write("CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.25)\nproject(p CXX)\nadd_library(a OBJECT a.cpp)\ntarget_compile_options(a "
        "PRIVATE -O2 -fopenmp -nogpulib --offload-arch=sm_80 --cuda-path=" +
            toolkit_ + ")\n");
  ok("cmake -B build -G Ninja -DCMAKE_CXX_COMPILER=clang++-22 -DCMAKE_PROJECT_INCLUDE=$(regblame --cmake-include)");
  EXPECT_THAT(sh("REGBLAME_MAX_REGISTERS=4 ninja -C build").out, HasSubstr("axpy, target region at line 2 uses"));
}

TEST_F(Clang, DoctorFindsThatEveryAssumptionHolds) {
  EXPECT_EQ(ask("doctor --compiler clang++-22")["assumptions"].size(), 9);
}

}  // namespace
}  // namespace regblame::test
