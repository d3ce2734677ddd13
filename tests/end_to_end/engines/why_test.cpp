// Why a change costs, and the way from a first build to that answer. The compiler is the real one.

#include "tests/support/sandbox.hpp"

namespace regblame::test {
namespace {

class Why : public Sandbox {
 protected:
  static std::string with_body(const std::string& body, const std::string& attributes = "") {
    return "#include <cstdio>\n__device__ __noinline__ float far(float x) { return x * x + 1; }\n__global__ void " +
           attributes + "k(float* p, const float* q, int n) {\n" + body + "\n}\n";
  }

  void build(const std::string& source, const std::string& subject = "change", const std::string& flags = "") {
    write("a.cu", source);
    commit(subject);
    compile(flags + " -c a.cu");
  }

  json bisected(const std::string& options = "") { return ask("bisect k " + options)["findings"].at(0); }

  /// How many lines of bare nvcc's PTX for a.cu match.
  std::int64_t in_ptx(const std::string& pattern) {
    return std::stoll(ok("nvcc -arch=sm_80 -ptx a.cu -o /dev/stdout | grep -cE '" + pattern + "'"));
  }
};

TEST_F(Why, EachKindIsNamedWithTheLineThatItComesFrom) {
  const std::string plain = with_body("p[n] = q[n] * q[1] + q[2];");
  const std::tuple<const char*, std::string, const char*> changes[] = {
      {"fp64", "p[n] = exp(q[n] * 0.3) * 0.7 + q[2];", "a.cu:4"},
      {"division", "p[n] = q[n] / q[1] + q[2];", "a.cu:4"},
      {"int64", "long i = long(n) * threadIdx.x * n + n; p[i * i + 3] = q[i * n - 7] * q[(i << 3) + i * i * i] + q[2];",
       "a.cu:4"},
      {"printf", "p[n] = q[n] * q[1] + q[2];\nprintf(\"%f\", q[0]);", "a.cu:5"},
      {"local_array", "float v[40];\nfor (int i = 0; i < 40; ++i) v[i] = q[i];\np[n] = v[n];", "0 -> 160 bytes"},
      {"loads", "p[n] = q[n] * q[1] + q[2] * q[9] * q[19] + q[3] * q[29] + q[4] * q[39] + q[5] * q[49] + q[6] * q[59];",
       "a.cu:4"},
  };
  build(plain);
  for (const auto& [kind, body, place] : changes) {
    write("a.cu", with_body(body));
    const json reason = ask("explain k --diff HEAD")["reports"].at(0)["why"].at(0);
    EXPECT_EQ(reason["kind"], kind);
    EXPECT_THAT(reason["text"], HasSubstr(place)) << kind;
  }
}

TEST_F(Why, AnUnrolledLoopIsKeptSharedAndCostsNoCompileAgain) {
  const std::string loop = "float sum = 0;\nfor (int i = 0; i < n; ++i) {\nsum += q[i * n] * q[i];\n@}\np[0] = sum;";
  build(with_body(replace_all(loop, "@", "__syncthreads();\nif (sum < 0) break;\n")));
  const std::int64_t loads_before = in_ptx("ld\\.global");
  build(with_body(replace_all(loop, "@", "")), "Drop the barrier");
  const json finding = bisected();
  const json reason = finding["why"].at(0);
  EXPECT_EQ(reason["kind"], "unrolling");
  EXPECT_EQ(reason["before"], loads_before);
  EXPECT_EQ(reason["after"], in_ptx("ld\\.global"));
  EXPECT_THAT(reason["text"], HasSubstr("the loop at a.cu:5 is now unrolled 4 times"));
  EXPECT_THAT(finding["hunks"].at(0)["patch"], testing::StartsWith("-"));
  EXPECT_EQ(ask("bisect k")["compiles"], 0);

  ok("regblame export ../all.jsonl && git clone -q . ../clone && regblame -C ../clone import ../all.jsonl");
  EXPECT_EQ(ask("-C ../clone blame")["findings"].at(0)["proven"].at(0)["why"], finding["why"]);
  for (const char* command : {"blame", "log k", "report -o /dev/stdout"})
    EXPECT_THAT(ok(std::string("regblame ") + command), HasSubstr("is now unrolled")) << command;
}

TEST_F(Why, ALongerLoopBodyIsNotMoreUnrollingAndARoomyBoundIsNotPutFirst) {
  const std::string loop = "float s = 0;\n#pragma unroll\nfor (int i = 0; i < 4; ++i)\ns += q[i * n]@;\np[0] = s;";
  build(with_body(replace_all(loop, "@", ""), "__launch_bounds__(64) "));
  write("a.cu",
        with_body(replace_all(loop, "@", " * q[i * n + 1] * q[i * n + 2] * q[i * n + 7]"), "__launch_bounds__(128) "));
  const std::vector<json> kinds = each(ask("explain k --diff HEAD")["reports"].at(0)["why"], "kind");
  EXPECT_THAT(kinds, Not(Contains("unrolling")));
  EXPECT_EQ(kinds.at(0), "loads");
}

TEST_F(Why, NewSpillsAreFollowedAheadOfARiseInRegistersThatWasUndone) {
  build(kernel("k", 22, "__launch_bounds__(1024, 2)"));
  build(kernel("k", 100));
  build(kernel("k", 22, "__launch_bounds__(1024, 2)"));
  build(spilling_kernel("k", 60), "Spill");
  EXPECT_EQ(bisected()["subject"], "Spill");
}

TEST_F(Why, LostLaunchBoundsAreShownAsDeletedAndNewSpillsAreFollowedUnasked) {
  build(kernel("k", 80));
  build(kernel("k", 80, "__launch_bounds__(1024)"), "Bound it");
  EXPECT_THAT(ask("blame")["findings"], IsEmpty());
  EXPECT_EQ(ask("blame")["other_findings"].at(0)["metric"], "spill_bytes");
  EXPECT_THAT(ok("regblame blame"), testing::ContainsRegex("spill bytes 0 -> .*Bound it"));
  EXPECT_EQ(bisected()["metric"], "spill_bytes");
  build(kernel("k", 80), "Drop the bound");
  const json finding = bisected();
  EXPECT_EQ(finding["why"].at(0)["kind"], "launch_bounds");
  EXPECT_THAT(finding["hunks"].at(0)["patch"], testing::ContainsRegex("^-[^\n]*__launch_bounds__"));
}

TEST_F(Why, ARiseByAFlagHasOneToo) {
  const std::string source = with_body("p[n] = REAL(q[n]) / REAL(q[1]) + exp(REAL(q[2]));");
  write("Makefile", "FLAGS = -DREAL=float\n");
  build(source, "start", "-DREAL=float");
  write("Makefile", "FLAGS = -DREAL=double\n");
  build(source, "Use doubles", "-DREAL=double");
  EXPECT_EQ(bisected()["why"].at(0)["kind"], "fp64");
  EXPECT_THAT(ok("regblame blame"), HasSubstr("why: double precision"));
}

TEST_F(Why, OneEditAllOverIsOneHunk) {
  const auto source = [](const std::string& type) {
    std::string body;
    std::string product = "1";
    for (const char* name : {"a", "b", "c", "d", "e", "f", "g", "h"}) {
      body += type + " " + name + " = q[n++];\n" + name + " = exp(" + name + ");\n";
      product += std::string(" * ") + name;
    }
    return with_body(body + "p[0] = " + product + ";");
  };
  build(source("float"));
  build(source("double"));
  const json hunks = bisected()["hunks"];
  EXPECT_THAT(each(hunks, "repeated_edit"), ElementsAre("float -> double"));
  EXPECT_EQ(hunks.at(0)["places"], 8);
}

TEST_F(Why, HostCodeIsNoCauseInAClassOfCapitalsOrBesideADeletedOverload) {
  const std::string source =
      "OVERLOAD\nstruct FDTD { float* a; void step(); };\n__global__ void k(\nvolatile float* p,\nPARAMETER\nint n) "
      "{\np[n] = 0;\nWORK\n}\n"
      "void FDTD::step() {\nk<<<1, 256>>>(\na,\nARGUMENT\n1);\n}\n";
  const auto with = [&](const Strings& parts) {
    std::string text = source;
    for (std::size_t at = 0; const char* name : {"OVERLOAD", "PARAMETER", "WORK", "ARGUMENT"})
      text = replace_all(text, name, parts[at++]);
    return text;
  };
  build(with({"__global__ void k(double* d) { d[0] = 1; }", "", "", ""}));
  build(with({"", "volatile float* q,",
              "float v[40]; for (int i = 0; i < 40; ++i) v[i] = q[i]; for (int i = 0; i < 40; ++i) q[i] = v[39 - i];",
              "a + 4096,"}));
  const json finding = bisected();
  EXPECT_EQ(finding["cut"], true);
  EXPECT_THAT(finding["hunks"].dump(), testing::AllOf(HasSubstr("v[40]"), Not(HasSubstr("4096"))));
}

TEST_F(Why, OnAmdItComesFromTheAssembly) {
  REGBLAME_NEEDS(sh("command -v clang++-22").status == 0, "clang 22");
  for (const std::string type : {"float", "double"}) {
    write("a.hip", "__attribute__((global)) void k(float* p) {\nint n = __builtin_amdgcn_workitem_id_x();\n" + type +
                       " x = p[n];\np[n] = x / (x + p[n + 1]) * 3 + x;\n}\n");
    commit(type);
    ok("regblame-launch clang++-22 -O2 -nogpulib -nogpuinc --cuda-device-only --offload-arch=gfx90a -c a.hip -o a.o");
  }
  EXPECT_THAT(bisected()["why"].at(0)["text"], testing::ContainsRegex("double precision .*a.hip:4"));
}

TEST_F(Why, ExplainNamesTheLineThatIndexesAnArrayFirst) {
  build(
      with_body("float v[40];\nfor (int i = 0; i < 40; ++i) v[i] = q[i];\nfor (int t = 0; t < n; ++t) v[int(p[t])] += "
                "1;\nfor (int i = 0; i < 40; ++i) p[i] = v[i];"));
  EXPECT_EQ(ask("explain k")["reports"].at(0)["local_uses"].at(0)["line"], 6);
}

TEST_F(Why, SpillsThatMovedToSharedMemoryAreNotWorse) {
  const std::string source = kernel("k", 66, "__launch_bounds__(1024)");
  build(source);
  write("a.cu", replace_all(source, "float v[", "asm volatile(\".pragma \\\"enable_smem_spilling\\\";\"); float v["));
  compile("-c a.cu");
  EXPECT_THAT(ok("regblame diff"), HasSubstr("1 shrank"));
}

/// The history is the subject here, so a stand-in compiles.
class FirstBuild : public Sandbox {
 protected:
  FirstBuild() { use_stand_in(); }

  std::string commit_with(const std::string& text, const std::string& subject) {
    write("a.cu", text);
    return commit(subject);
  }
};

TEST_F(FirstBuild, BlameLeadsToBisectAndThenKnowsWhatThatFound) {
  write("README", "x");
  commit("start");
  commit_with("k 20\n", "small");
  const std::string culprit = commit_with("k 40\n", "culprit");
  commit_with("k 40\nother 8\n", "later");
  compile("-c a.cu");
  EXPECT_THAT(split(ok("regblame blame"), "\n"),
              ElementsAre(HasSubstr("No history yet"), HasSubstr("regblame bisect k")));
  ok("regblame bisect k");
  EXPECT_THAT(each(ask("blame")["findings"], "commit"), ElementsAre(culprit));
  EXPECT_THAT(ok("regblame log k"), HasSubstr("culprit"));

  // On this branch the line is undone, and another takes its place.
  commit_with("k 20\nother 8\n", "undo");
  commit_with("k 040\nother 8\n", "again");
  compile("-c a.cu");
  EXPECT_THAT(each(ask("blame k")["findings"], "commit"), ElementsAre(nullptr));
}

TEST_F(FirstBuild, AKernelWhoseFileMovedIsNotNew) {
  commit_with("k 20\n", "write");
  ok("git mv a.cu b.cu");
  commit("move");
  compile("-c b.cu");
  EXPECT_THAT(ask("blame k")["new"], IsEmpty());
}

}  // namespace
}  // namespace regblame::test
