// With Debian's real hipcc, and a newer clang. The right metrics are the compiler's own remarks.

#include <regex>

#include "targets/amd/code_object.hpp"
#include "targets/amd/occupancy.hpp"
#include "tests/support/sandbox.hpp"
#include "toolchains/registry.hpp"

namespace regblame::test {
namespace {

/// By symbol, then by the remark's label.
using Remarks = std::map<std::string, std::map<std::string, std::int64_t>>;

// HIP's device headers take most of a compile's time, so only the tests that say so read them.
const std::string no_device_headers = "-nogpuinc ";
const std::string hipcc = "hipcc --offload-arch=gfx90a " + no_device_headers;
// Debian's HIP headers are older than this clang, and its device libraries too old for it.
const std::string new_clang =
    "clang++-22 -O2 -nogpulib -D__AMDGCN_WAVEFRONT_SIZE=32 -D__HIP_PLATFORM_AMD__ " + no_device_headers;
const std::string hip_header = "#include <hip/hip_runtime_api.h>\n";
const std::string whole_header = "#include <hip/hip_runtime.h>\n";

std::string with_device_headers(const std::string& compiler) {
  return replace_all(compiler, no_device_headers, "");
}

std::string bounded(int threads) {
  return "__attribute__((amdgpu_flat_work_group_size(1, " + std::to_string(threads) + "))) ";
}

std::string holding(const std::string& name, const std::string& registers) {
  return "__global__ void " + bounded(64) + name + "() { asm volatile(\"\" ::: \"" + registers + "\"); }\n";
}

class Hip : public Sandbox {
 protected:
  void SetUp() override {
    REGBLAME_NEEDS(sh("command -v hipcc && command -v clang++-22").status == 0, "hipcc and clang 22");
    write(".gitignore", "*.so\n");
  }

  /// With no code of the product's.
  Remarks remarks(const std::string& command) {
    static const std::regex remark(R"(: +(?:Total)?([A-Za-z ]+?)(?: \[[^-\]]+\])?: (\S+))");
    Remarks found;
    std::string symbol;
    for (const std::string& line :
         split(ok(command + " -Rpass-analysis=kernel-resource-usage -o \"$TMPDIR/bare\" 2>&1"), "\n")) {
      std::smatch parts;
      const std::string text = replace_all(line, "remark:", "");
      if (!std::regex_search(text, parts, remark)) continue;
      if (parts[1] == "Function Name") symbol = parts[2];
      if (const auto value = to_integer(parts[2].str())) found[symbol][parts[1]] = *value;
    }
    std::erase_if(found, [](const auto& entry) { return !entry.second.contains("LDS Size"); });
    return found;
  }

  static void expect_metrics(const json& kernels, const Remarks& expected) {
    ASSERT_EQ(kernels.size(), expected.size());
    ASSERT_THAT(expected, Not(IsEmpty()));
    for (const json& k : kernels) {
      auto said = expected.at(k["symbol"]);
      for (const auto& [label, key] : {std::pair("VGPRs", "registers"),
                                       {"SGPRs", "sgprs"},
                                       {"AGPRs", "agprs"},
                                       {"ScratchSize", "stack_bytes"},
                                       {"VGPRs Spill", "vgpr_spills"},
                                       {"SGPRs Spill", "sgpr_spills"},
                                       {"LDS Size", "shared_bytes"}})
        EXPECT_EQ(k[key], said[label]) << k["name"] << key;
      EXPECT_TRUE(k["spill_store_bytes"].is_null());
    }
  }

  void write_three(const std::string& header = hip_header) {
    write("a.hip", header + kernel("small", 20) + kernel("big", 200) + "__global__ void " + bounded(256) +
                       "tile(float* p) {\n  __shared__ float s[4096];\n"
                       "  s[int(p[0])] = p[1];\n  __builtin_amdgcn_s_barrier();\n  *p = s[int(p[2])];\n}\n");
  }

  std::string build(const std::string& source, const std::string& command = hipcc + "-c a.hip") {
    write("a.hip", hip_header + source);
    std::string made = commit("a change");
    ok("regblame-launch " + command);
    return made;
  }
};

TEST_F(Hip, EveryMetricIsTheCompilersAndTheObjectIsTheSame) {
  for (const std::string& compiler :
       {with_device_headers(hipcc), with_device_headers(new_clang) + "--offload-arch=gfx942 ",
        new_clang + "--offload-arch=gfx1100 --offload-compress ",
        "hipcc --offload-arch=gfx90a:xnack- " + no_device_headers}) {
    write_three(contains(compiler, no_device_headers) ? hip_header : whole_header);
    EXPECT_EQ(
        ok(compiler + "-c a.hip && mv a.o bare.o && regblame-launch " + compiler + "-c a.hip 2>&1 && cmp a.o bare.o"),
        "");
    const json kernels = ask("show")["kernels"];
    expect_metrics(kernels, remarks(compiler + "-c a.hip"));
    EXPECT_EQ(kernels[0]["arch"], between(compiler, "arch=", " ").value());
    EXPECT_EQ(kernels[0]["wavefront_size"], contains(compiler, "gfx11") ? 32 : 64);
    EXPECT_GT(kernels[0]["vgpr_spills"], 0);
  }
  EXPECT_EQ(ask("show --arch gfx90a --kernel tile")["kernels"].at(0)["launch_bound"], 256);
}

TEST_F(Hip, WavesPerSimdAreTheCompilersAtEveryCountOfRegisters) {
  std::string source = hip_header;
  for (int count = 1; count <= 256; ++count)
    source += holding("v" + std::to_string(count), "v" + std::to_string(count - 1));
  for (int count = 70; count <= 100; ++count)
    source += holding("s" + std::to_string(count), "s" + std::to_string(count - 1));
  write("a.hip", source);
  write("regblame.toml", "[[budget]]\nmin_waves_per_simd = 99\nthreads = 64\nlevel = 'warn'\n");
  Strings commands{hipcc, new_clang + "-mwavefrontsize64 --offload-arch=gfx1100 "};
  for (const char* arch : {"908", "942", "1030", "1201"})
    commands.push_back(new_clang + "--offload-arch=gfx" + arch + " ");
  for (const std::string& command : commands) {
    const std::string compile = command + "--cuda-device-only -c a.hip";
    ok("REGBLAME_BUDGET=off regblame-launch " + compile + " -o a.o");
    Remarks expected = remarks(compile);
    const json violations = ask("check")["violations"];
    ASSERT_EQ(violations.size(), 287) << command;
    for (const json& found : violations)
      EXPECT_EQ(found["occupancy"]["waves_per_simd"], expected[found["kernel"]["symbol"]]["Occupancy"])
          << command << found["kernel"]["name"];
  }
}

TEST_F(Hip, LdsLimitsWaves) {
  write_three();
  ok("regblame-launch " + hipcc + "-c a.hip");
  const json occupancy = ask("explain tile --arch gfx90a")["reports"].at(0)["occupancy"];
  EXPECT_EQ(occupancy["waves_per_simd"],
            remarks(new_clang + "--offload-arch=gfx90a -c a.hip")["_Z4tilePf"]["Occupancy"]);
  EXPECT_EQ(occupancy["limiter"], "shared_memory");
  EXPECT_THAT(ok("regblame explain tile --arch gfx90a"),
              testing::AllOf(HasSubstr("4 waves per SIMD"), HasSubstr("cannot be shown yet")));
}

TEST_F(Hip, AHeaderThatOnlyOneDeviceReadsIsBackfilledBlamedAndBisected) {
  const std::string compile = new_clang + "--offload-arch=gfx942 --offload-arch=gfx1100 -c a.hip";
  write("a.hip",
        hip_header + "#ifdef __gfx942__\n#include \"size.h\"\n#else\n#define SIZE 4\n#endif\n" + kernel("k", "SIZE"));
  write("size.h", "#define SIZE 20\n");
  commit("start");
  write("size.h", "// more\n\n#define SIZE 100\n");
  const std::string grown = commit("more");
  ok("regblame-launch " + compile + " && regblame backfill HEAD");
  EXPECT_THAT(each(ask("blame")["findings"], "commit"), ElementsAre(grown));
  EXPECT_THAT(ok("regblame blame"),
              testing::ContainsRegex("k  gfx942  VGPRs [0-9]+ -> 10[0-9].*8 -> 4 waves per SIMD"));
  EXPECT_THAT(ask("bisect k")["findings"].at(0)["hunks"].at(0)["patch"], HasSubstr("+#define SIZE 100"));
  write("size.h", "#define SIZE 30\n");
  EXPECT_THAT(ask("show")["kernels"], IsEmpty());
}

TEST_F(Hip, SpillsAreFoundByThatNameAndFailABudgetInBytes) {
  build(kernel("k", 20));
  const std::string grown = build(kernel("k", 200));
  const json finding = ask("bisect k --metric spills")["findings"].at(0);
  EXPECT_EQ(finding["metric"], "spilled_registers");
  EXPECT_EQ(finding["commit"], grown);
  EXPECT_THAT(each(ask("check --base HEAD~", 1)["violations"], "metric"), Contains("spilled_registers"));
  EXPECT_THAT(each(ask("try k --with --gpu-max-threads-per-block=256")["variants"].at(0)["kernels"], "vgpr_spills"),
              ElementsAre(0));
  EXPECT_THAT(ask("try k --sweep")["variants"], IsEmpty());

  write("regblame.toml", "[[budget]]\nspill_bytes = 64\n");
  EXPECT_THAT(ask("check", 2)["doubts"].at(0), HasSubstr("add 'spilled_registers'"));
  write("regblame.toml", "[[budget]]\nspill_bytes = 0\nmin_blocks_per_sm = 99\n");
  EXPECT_THAT(sh("regblame-launch " + hipcc + "-c a.hip").err,
              HasSubstr("spilled registers on gfx90a; the budget is 0"));
  EXPECT_FALSE(exists("a.o"));
  ok("regblame accept && regblame-launch " + hipcc + "-c a.hip && regblame check");
}

TEST_F(Hip, ADeviceLinkGivesTheMetricsAndIsBisected) {
  // Debian's hipcc would take an older lld than its clang.
  const std::string compiler = hipcc + "-B/usr/lib/llvm-15/bin -fPIC ";
  const auto link = [&](const std::string& values) {
    write("b.cpp", hip_header + replace_all(kernel("f", values), "__global__", "__device__"));
    std::string made = commit("a callee");
    ok("regblame-launch " + compiler + "-fgpu-rdc -c a.hip b.cpp");
    EXPECT_EQ(sh("regblame check").status, 2);
    ok("regblame-launch " + compiler + "-fgpu-rdc -shared a.o b.o whole.o -o both.so");
    return made;
  };
  write("a.hip", hip_header + "__device__ void f(volatile float*);\n__global__ void k(float* p) { f(p); }\n");
  write("whole.hip", hip_header + kernel("apart", 8));
  ok("regblame-launch " + compiler + "-c whole.hip");
  link("10");
  const std::string grown = link("60");
  EXPECT_THAT(each(ask("show")["kernels"], "source"), UnorderedElementsAre("a.hip", "whole.hip"));
  EXPECT_GE(registers("k"), 60);
  EXPECT_EQ(registers("k"), ask("inspect both.so --kernel k")["kernels"].at(0)["registers"]);
  const json finding = ask("bisect k")["findings"].at(0);
  EXPECT_EQ(finding["commit"], grown);
  EXPECT_THAT(each(finding["hunks"], "file"), ElementsAre("b.cpp"));
  EXPECT_THAT(sh("regblame inspect a.o").err, HasSubstr("holds bitcode"));
}

TEST_F(Hip, SourcesThatAreLinkedAtOnceKeepTheirOwnKernels) {
  write("a.cpp", hip_header + kernel("one", 8) + "int main() {}\n");
  write("b.cpp", hip_header + kernel("two", 30));
  ok("regblame-launch " + hipcc + "a.cpp b.cpp -o a.out");
  EXPECT_THAT(each(ask("show")["kernels"], "source"), ElementsAre("b.cpp", "a.cpp"));
  ok("HIPCC_COMPILE_FLAGS_APPEND=-O0 regblame-launch " + hipcc + "-c a.cpp -o /dev/null");
  EXPECT_GT(ask("show --kernel one")["kernels"].at(0)["stack_bytes"], 0);
}

TEST_F(Hip, ALinkOfSeveralSourcesInOneCommandKnowsWhoseKernelIsWhose) {
  write("a.hip", hip_header + kernel("one", 8));
  write("b.hip", hip_header + "static " + kernel("two", 60) + "void go(float* p) { two<<<1, 64>>>(p); }\n");
  ok("regblame-launch " + hipcc + "-B/usr/lib/llvm-15/bin -fgpu-rdc -fPIC -shared a.hip b.hip -o both.so");
  const json kernels = ask("show")["kernels"];
  EXPECT_THAT(each(kernels, "source"), ElementsAre("b.hip", "a.hip"));
  EXPECT_THAT(each(kernels, "line"), ElementsAre(2, 2));
  EXPECT_EQ(kernels[0]["threads"], 64);
}

TEST_F(Hip, SpillsThatACalleeMayHaveAreNotPassed) {
  const auto calling = [](int values) {
    return replace_all(kernel("f", values, "__attribute__((noinline))"), "__global__", "__device__") +
           "__global__ void k(float* p) { f(p); }\n";
  };
  const std::string compile = new_clang + "--offload-arch=gfx942 -c a.hip";
  write("regblame.toml", "[[budget]]\nspill_bytes = 0\n");
  build(calling(4), compile);
  EXPECT_EQ(sh("regblame check").status, 0);
  build(calling(200), compile);
  EXPECT_THAT(ask("check", 2)["doubts"].at(0), HasSubstr("functions that it may call"));
  EXPECT_THAT(each(ask("check --base HEAD~", 1)["violations"], "metric"), Contains("stack_bytes"));
}

TEST_F(Hip, WhateverTheOutputIsCalledItGoesOverTheBudgetAndAnOldObjectIsNotRead) {
  write("a.hip", hip_header + kernel("k", 4));
  ok(hipcc + "-c a.hip");
  write("a.hip", hip_header + kernel("k", 60));
  for (const char* options : {"--output=z.o", "--offload-device-only"}) {
    EXPECT_EQ(sh("REGBLAME_MAX_REGISTERS=32 regblame-launch " + new_clang + "--offload-arch=gfx942 -c a.hip " + options)
                  .status,
              1);
    EXPECT_EQ(ok("ls"), "a.hip\na.o\n");
  }
}

TEST_F(Hip, InspectReadsObjectsLibrariesAndRemarks) {
  write_three();
  write("b.hip", hip_header + kernel("other", 12));
  Remarks expected = remarks(hipcc + "-c a.hip");
  ok(hipcc + "-fPIC -c a.hip b.hip && ar rc lib.a a.o b.o && " + hipcc + "-shared a.o b.o -o lib.so");
  ok(hipcc + "-c a.hip -o r.o -Rpass-analysis=kernel-resource-usage 2>&1 | sed 's/^/12:00:01 /; s/$/\\r/' >log");
  expect_metrics(ask("inspect a.o")["kernels"], expected);
  EXPECT_EQ(ask("inspect log")["kernels"].size(), 3);
  EXPECT_EQ(ask("inspect log --kernel big")["kernels"].at(0)["vgpr_spills"], expected["_Z3bigPVf"]["VGPRs Spill"]);
  expected.merge(remarks(hipcc + "-c b.hip"));
  for (const char* library : {"lib.a", "lib.so"})
    expect_metrics(ask(std::string("inspect ") + library)["kernels"], expected);
  EXPECT_THAT(sh("head -c 9000 a.o | regblame inspect -").err, HasSubstr("cut short"));
}

TEST_F(Hip, ACacheHitIsRecorded) {
  write_three();
  const std::string compile =
      "CCACHE_DIR=$HOME/cache ccache " + new_clang + "--offload-arch=gfx942 -x hip -c a.hip -o a.o";
  ok(compile + " && rm a.o && " + replace_all(compile, " ccache ", " regblame-launch ccache "));
  EXPECT_THAT(ok("CCACHE_DIR=$HOME/cache ccache --print-stats"), HasSubstr("direct_cache_hit\t1"));
  EXPECT_EQ(ask("show")["kernels"].size(), 3);
}

TEST_F(Hip, CMakeTakesTheLauncherOrTheModuleAndItsTreeIsScanned) {
  const std::string cmake = "\"$SOURCES\"/.tools/cmake-4/bin/cmake";
  REGBLAME_NEEDS(sh(cmake + " --version").status == 0, "CMake 4");
  write_three(whole_header);
  write("CMakeLists.txt", "cmake_minimum_required(VERSION 3.25)\nproject(p HIP)\nadd_library(p OBJECT a.hip)\n");
  commit("start");
  const std::string configure =
      cmake +
      " -G Ninja -DCMAKE_HIP_COMPILER=clang++-15 -DCMAKE_HIP_ARCHITECTURES=gfx90a -DCMAKE_BUILD_TYPE=Release "
      "-DCMAKE_HIP_FLAGS='--rocm-path=/usr -nogpulib' -B ";
  EXPECT_EQ(ok(configure + "build0 >/dev/null && regblame scan build0 --json | grep -c gfx90a"), "3\n");
  ok(configure + "build1 -DCMAKE_HIP_COMPILER_LAUNCHER=regblame-launch && ninja -C build1");
  EXPECT_EQ(ask("show --build build1")["kernels"].size(), 3);
  ok(configure +
     "build2 -DCMAKE_PROJECT_INCLUDE=$(regblame --cmake-include) && ninja -C build2 && regblame doctor build2");
  write("regblame.toml", "[[budget]]\nsgprs = 1\n");
  EXPECT_THAT(sh("ninja -C build2").out, HasSubstr("SGPRs on gfx90a; the budget is 1"));
}

TEST_F(Hip, OneSourceForBothVendorsHasTwoTablesAndTravels) {
  const auto build_both = [&](const std::string& name, int values) {
    write("a.cu", "#ifdef __HIP__\n" + whole_header + "#endif\n" + kernel(name, values));
    commit("a size");
    ok("regblame-launch " + with_device_headers(hipcc) +
       "-c a.cu -o amd.o && regblame-launch nvcc -arch=sm_80 -c a.cu -o nvidia.o");
  };
  build_both("k", 20);
  build_both("k", 70);
  for (const char* question : {"show", "diff HEAD~"}) {
    EXPECT_THAT(ok(std::string("regblame ") + question),
                testing::ContainsRegex(
                    "registers +spills +stack +shared.*sm_80.*VGPRs +spilled +scratch +LDS +SGPRs +AGPRs.*gfx90a"));
  }
  const json changes = ask("diff HEAD~")["changes"];
  EXPECT_THAT(each(changes, "before/arch"), UnorderedElementsAre("sm_80", "gfx90a"));
  EXPECT_EQ(each(changes, "before/arch"), each(changes, "after/arch"));
  EXPECT_THAT(ok("regblame show --format csv"), HasSubstr("stage,basis,sgprs,agprs,vgpr_spills"));
  ok("regblame report -o ../page.html && grep -q 'waves per SIMD' ../page.html && regblame export ../all.jsonl");
  ok("git clone -q . ../clone && cd ../clone && regblame import ../all.jsonl");
  EXPECT_EQ(each(ask("-C ../clone show HEAD --arch gfx90a")["kernels"], "sgprs"),
            each(ask("show --arch gfx90a")["kernels"], "sgprs"));
}

TEST_F(Hip, DoctorFindsThatEveryAssumptionHolds) {
  environment_["HIPCC_LINK_FLAGS_APPEND"] = "-B/usr/lib/llvm-15/bin";
  EXPECT_EQ(ask("doctor --compiler hipcc")["assumptions"].size(), 9);
}

TEST_F(Hip, EveryProcessorHasTheCompilersWavesAtAnyBlockSizeLdsAndMode) {
  std::string source;
  std::map<std::string, std::int64_t> threads_of;
  const auto add = [&](int threads, int lds, const std::string& registers) {
    const std::string name = "k" + std::to_string(threads_of.size());
    threads_of[name] = threads;
    source += "extern \"C\" __attribute__((global, amdgpu_flat_work_group_size(" + std::to_string(threads) + ", " +
              std::to_string(threads) + "))) void " + name + "() {\n";
    // HIP has no LDS on gfx6.
    if (lds > 0)
      source +=
          "#ifndef __GFX6__\n__attribute__((shared)) volatile char s[" + std::to_string(lds) + "]; s[0] = 1;\n#endif\n";
    source += "asm volatile(\"\" ::: \"" + registers + "\"); }\n";
  };
  for (const int threads : {32, 64, 96, 128, 192, 320, 640, 1024}) {
    for (const int lds : {0, 6000, 21700, 40000}) add(threads, lds, "v0");
  }
  for (const char* registers : {"v24", "v48", "v64", "v96", "v128", "v249", "s50", "s60", "s75", "s85"})
    add(128, 0, registers);
  write("a.hip", source);

  const Strings processors = split(
      ok("clang-22 --target=amdgcn-amd-amdhsa -nogpulib --print-supported-cpus 2>&1 | grep -o 'gfx[0-9a-z-]*'"), "\n");
  ASSERT_GT(processors.size(), 50);
  for (const std::string& processor : processors) {
    Strings modes{""};
    if (processor == "gfx1010" || processor == "gfx1030" || processor == "gfx1201")
      modes = {"", "-mcumode", "-mwavefrontsize64", "-mcumode -mwavefrontsize64"};
    for (const std::string& mode : modes) {
      Remarks expected =
          remarks("clang++-22 -O1 -nogpulib -nogpuinc --cuda-device-only --no-gpu-bundle-output -c a.hip " + mode +
                  " --offload-arch=" + processor);
      const Kernels kernels = targets::amd::kernels_in_binary(ok("cat \"$TMPDIR/bare\"")).value();
      ASSERT_EQ(kernels.size(), threads_of.size()) << processor;
      for (const Kernel& kernel : kernels) {
        EXPECT_EQ(targets::amd::calculate_waves(kernel, threads_of[kernel.symbol]).value().resident,
                  expected[kernel.symbol]["Occupancy"])
            << processor << " " << mode << " " << kernel.symbol;
      }
    }
  }
}

TEST_F(Hip, AnUnknownArchitectureCanBeSwitchedOffAndHidesNoLossOfAnother) {
  // The objects of a processor from the future.
  write("../bin/amdclang++",
        "#!/bin/bash\nclang++-22 \"$@\" || exit\n"
        "while (($#)); do [[ $1 == -o ]] && LC_ALL=C sed -i s/gfx1100/gfx1999/g \"$2\"; shift; done; true\n");
  const std::string build =
      "chmod +x ../bin/amdclang++; regblame-launch ../bin/amdclang++ -O2 -nogpulib -nogpuinc --cuda-device-only "
      "--offload-arch=gfx1100,gfx942 -c a.hip -o a.o";
  const auto commit_with = [&](const std::string& registers) {
    write("a.hip", "#define __global__ __attribute__((global))\n" + holding("k", registers));
    commit(registers);
    ok(build);
  };
  commit_with("v30");
  commit_with("v31");
  EXPECT_THAT(ask("check --base HEAD~", 2)["doubts"].dump(), HasSubstr("occupancy on 'gfx1999' is unknown"));
  write("regblame.toml", "[[budget]]\narch = 'gfx1999'\nlevel = 'off'\n");
  ask("check --base HEAD~");
  ok("rm regblame.toml");
  commit_with("v200");
  EXPECT_THAT(each(ask("check --base HEAD~", 1)["violations"], "kernel/arch"), ElementsAre("gfx942"));
}

TEST_F(Hip, SpirvBesideARealArchitectureAndAVerboseCompilerHideNothing) {
  write("a.hip", hip_header + holding("k", "v30"));
  commit("start");
  ok("regblame-launch " + new_clang + "--offload-arch=gfx942 --offload-arch=amdgcnspirv -use-spirv-backend -c a.hip");
  EXPECT_EQ(registers("k"), 31);
  write("a.hip", hip_header + holding("k", "v40"));
  ok("HIPCC_VERBOSE=7 regblame-launch " + hipcc + "-c a.hip");
  EXPECT_EQ(registers("k"), 41);
}

TEST_F(Hip, ReleasesOfRocmAreDifferentToolchains) {
  const toolchains::Toolchain& hip = toolchains::toolchain_named("hip");
  EXPECT_EQ(hip.version_in("AMD clang version 20.0.0git (https://example.invalid/llvm roc-7.1.0 25400 01ab)\n"),
            "amdclang 20.0.0git roc-7.1.0");
  EXPECT_EQ(hip.version_in("Debian clang version 22.1.8 (1~deb12u1)\n"), "clang 22.1.8");
}

TEST_F(Hip, OpenmpOffloadIsMeasuredAtItsLinkAndBisected) {
  const std::string clang = "clang++-22 -O2 -fopenmp -fopenmp-extensions -nogpulib -fPIC --offload-arch=gfx90a ";
  const auto build = [&](const std::string& registers) {
    write("a.cpp",
          "void relax() {\n#pragma omp target teams ompx_bare num_teams(1) thread_limit(64)\n{\n#ifdef __AMDGCN__\nasm "
          "volatile(\"\" ::: \"" +
              registers + "\");\n#endif\n}\n}\n");
    commit(registers);
    return ok("regblame-launch " + clang + "-c a.cpp 2>&1 && regblame-launch " + clang + "-shared a.o -o a.so 2>&1");
  };
  EXPECT_EQ(build("v30"), "");
  EXPECT_EQ(build("v90"), "");
  EXPECT_EQ(registers("relax"), 91);
  EXPECT_THAT(ask("bisect relax")["findings"].at(0)["hunks"].at(0)["patch"], HasSubstr("v90"));
  write("regblame.toml", "[[budget]]\nregisters = 64\n");
  EXPECT_THAT(ok("regblame-launch " + clang + "-c a.cpp 2>&1"), HasSubstr("note: its GPU code is made at the link"));
  EXPECT_THAT(sh("regblame-launch " + clang + "-shared a.o -o a.so").err,
              HasSubstr("error: relax, target region at line 2 uses 91"));
}

TEST_F(Hip, AFortranObjectIsMeasuredIfItHoldsACodeObjectAndElseWarnedOf) {
  write("a.hip", hip_header + holding("relax", "v70"));
  ok(new_clang + "--offload-arch=gfx90a --cuda-device-only --no-gpu-bundle-output -c a.hip -o ../code");
  write("../bin/ftn",
        "#!/bin/bash\n[[ $1 != --version ]] || exec echo 'Cray Fortran : Version 19.0.0'\n"
        "gcc -x c -c /dev/null -o a.o && { [[ -z $WITH_CODE ]] || objcopy --add-section .device=../code a.o; }\n");
  write("a.f90", "subroutine relax\nend\n");
  write("regblame.toml", "[[budget]]\nregisters = 64\n");
  const std::string compile =
      "chmod +x ../bin/ftn; CRAY_ACCEL_TARGET=amd_gfx90a regblame-launch ../bin/ftn -h acc -c a.f90 -o a.o";
  EXPECT_THAT(sh(compile).err, HasSubstr("a.f90: warning: not measured"));
  ask("check", 2);
  EXPECT_THAT(sh("export WITH_CODE=1; " + compile).err, HasSubstr("error: relax uses 71"));
  EXPECT_EQ(sh("regblame-launch ../bin/ftn -O2 -c a.f90 -o a.o").err, "");
}

TEST_F(Hip, InspectReadsAssemblyItsCommentsAndTheWavesThatALogStates) {
  write("a.hip", hip_header + holding("k", "v70") + spilling_kernel("wide", 200));
  const std::string compile = new_clang + "-D'__launch_bounds__(a, b)=' --offload-arch=gfx90a --cuda-device-only ";
  ok(compile + "-S a.hip -o a.s && " + compile + "-c a.hip -o a.o -Rpass-analysis=kernel-resource-usage 2>remarks");
  ok("grep -E '^; (Num|Total|Scratch|Occ)' a.s | sed 's/$/\\r/' >paste");
  const json kernels = ask("inspect a.o")["kernels"];
  EXPECT_GT(kernels.at(1)["vgpr_spills"], 0);
  EXPECT_EQ(ask("inspect a.s")["kernels"], kernels);
  const json pasted = ask("inspect paste")["kernels"];
  for (const char* metric : {"registers", "sgprs", "stack_bytes"})
    EXPECT_EQ(each(pasted, metric), each(kernels, metric));
  EXPECT_EQ(pasted.at(0)["stated_waves"], 7);
  EXPECT_THAT(ok("regblame inspect remarks"), HasSubstr("7 waves per SIMD"));
}

}  // namespace
}  // namespace regblame::test
