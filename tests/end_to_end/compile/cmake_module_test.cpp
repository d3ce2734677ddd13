#include "tests/support/sandbox.hpp"

namespace regblame::test {
namespace {

struct Setting {
  std::string name;
  std::string generator;
  std::string in_project;  ///< lines after project()
  bool newest_cmake = false;
};

void PrintTo(const Setting& setting, std::ostream* stream) {
  *stream << setting.name;
}

class CMakeModule : public Sandbox, public testing::WithParamInterface<Setting> {};

TEST_P(CMakeModule, TheLinkIsSeenATighterBudgetFailsAndADroppedFileLeaves) {
  const Setting& setting = GetParam();
  const fs::path newest = fs::path(REGBLAME_SOURCE_DIR) / ".tools/cmake-4/bin";
  REGBLAME_NEEDS(!setting.newest_cmake || system::is_present(newest), "CMake 4");
  if (setting.newest_cmake) environment_["PATH"] = newest.string() + ":" + environment_["PATH"];
  write("CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.25)\nproject(p CUDA)\n" + setting.in_project +
            "\nset(CMAKE_CUDA_SEPARABLE_COMPILATION ON)\nadd_subdirectory(lib)\nadd_executable(p "
            "outer.cu)\ntarget_link_libraries(p inner)\n"
            "add_library(extra OBJECT extra.cu)\nadd_library(unbuilt OBJECT EXCLUDE_FROM_ALL unbuilt.cu)\n");
  write("lib/CMakeLists.txt", "add_library(inner STATIC inner.cu)\n");
  write("lib/inner.cu", replace_all(kernel("inner", 60), "__global__", "__device__"));
  write("outer.cu",
        "__device__ void inner(volatile float*);\n__global__ void outer(float* p) { inner(p); }\nint main() { "
        "outer<<<1, 1>>>(nullptr); }\n");
  write("extra.cu", kernel("extra", 4));
  write("unbuilt.cu", "");
  commit("start");
  const std::string injected =
      contains(setting.in_project, "regblame_enable") ? "" : " \"-DCMAKE_PROJECT_INCLUDE=$(regblame --cmake-include)\"";
  EXPECT_THAT(ok("cmake -B build -G '" + setting.generator + "' -DCMAKE_CUDA_ARCHITECTURES=80" + injected +
                 " 2>&1 && cmake --build build 2>&1"),
              Not(testing::ContainsRegex("[Ww]arning|ptxas|nvlink info")));
  json shown = ask("show HEAD");
  EXPECT_EQ(shown["build"], contains(setting.generator, "Multi") ? "build:Debug" : "build");
  EXPECT_THAT(each(shown["kernels"], "stage"), ElementsAre("final", "before_link"));
  EXPECT_THAT(shown["unmeasured"], IsEmpty());
  EXPECT_GT(registers("outer"), 60);

  write("regblame.toml", "[[budget]]\nregisters = 48\n");
  const system::Outcome tightened = sh("cmake --build build 2>&1");
  EXPECT_NE(tightened.status, 0);
  EXPECT_THAT(tightened.out,
              testing::AllOf(testing::ContainsRegex("outer.cu:[0-9]+: error: outer uses"), Not(HasSubstr("Building"))));

  ok("rm regblame.toml && sed -i '/extra/d' CMakeLists.txt && cmake --build build");
  commit("drop a file");
  shown = ask("show HEAD");
  EXPECT_THAT(each(shown["kernels"], "name"), ElementsAre("outer"));
  EXPECT_THAT(each(shown["kernels"], "basis"), ElementsAre("measured"));
  EXPECT_THAT(each(ask("diff HEAD~ HEAD")["changes"], "status"), ElementsAre("removed"));
  EXPECT_EQ(sh("regblame doctor").status, 0) << sh("regblame doctor").out;
}

INSTANTIATE_TEST_SUITE_P(CommonOptions, CMakeModule,
                         testing::Values(Setting{"NinjaWithACacheLauncher", "Ninja",
                                                 "set(CMAKE_CUDA_COMPILER_LAUNCHER ccache)"},
                                         Setting{"MakefilesWithACacheRule", "Unix Makefiles",
                                                 "set_property(GLOBAL PROPERTY RULE_LAUNCH_COMPILE ccache)"},
                                         Setting{"MultiConfigByFindPackage", "Ninja Multi-Config",
                                                 "find_package(regblame REQUIRED)\nregblame_enable()"},
                                         Setting{"CMake4", "Ninja", "", true}),
                         [](const auto& test) { return test.param.name; });

}  // namespace
}  // namespace regblame::test
