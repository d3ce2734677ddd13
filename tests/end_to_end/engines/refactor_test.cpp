// bisect in commits whose hunks need each other, in units of many kernels, and what it remembers.

#include "tests/support/sandbox.hpp"

namespace regblame::test {
namespace {

constexpr const char* hold = R"(template <int N> __device__ float hold(volatile float* p, int n) {
  float v[N], sum = 0;
  _Pragma("unroll") for (int i = 0; i < N; ++i) v[i] = p[i];
  _Pragma("unroll") for (int i = 0; i < N; ++i) p[i] = v[N - 1 - i];
  return sum + n;
}
)";

class Refactor : public Sandbox {
 protected:
  void build(const std::string& text, const std::string& subject) {
    write("a.cu", hold + text);
    commit(subject);
    compile("a.cu");
  }

  /// A kernel gets a parameter, which two host functions have to pass on, and one line makes it larger.
  void add_a_parameter() {
    build(R"(
__global__ void fir(float* p, int n) {
  int m = n + 1;

  p[99] = m;
  p[100] = hold<10>(p, m);
}
void launch(float* p) {
  fir<<<1, 32>>>(p, 3);
}
void solve(float* p) {
  launch(p);
}
)",
          "start");
    build(R"(
__global__ void fir(float* p, int n, int shift) {
  int m = n+1;  // reformatted

  p[99] = m;
  p[100] = hold<40>(p, m + shift);
}
void launch(float* p, int shift) {
  fir<<<1, 32>>>(p, 3, shift);
}
void solve(float* p) {
  launch(p, 2);
}
)",
          "shift");
  }

  /// Twelve instances of one template, and a kernel of its own.
  static std::string many(int size, int other = 10) {
    std::string text = "template <int I> __global__ void k(float* p) {\n  p[99] = hold<" + std::to_string(size) +
                       ">(p, I);\n}\n" + kernel("other", other) + "void launch(float* p) {\n";
    for (int number = 0; number < 12; ++number) text += "  k<" + std::to_string(number) + "><<<1, 32>>>(p);\n";
    return text + "}\n";
  }

  /// Puts an nvcc on PATH that notes how many kernels each compile had.
  void count_kernels() {
    write("../bin/nvcc", "#!/bin/bash\n" + shell_word(REGBLAME_NVCC) +
                             " \"$@\" 2>$0.$$; status=$?\n"
                             "grep -c 'Compiling entry' $0.$$ >>$0.counts; cat $0.$$ >&2; exit $status\n");
    ok("chmod +x ../bin/nvcc");
    environment_["PATH"] = (scratch_.path() / "bin").string() + ":" + environment_["PATH"];
  }

  Strings counts_of(const std::string& command) {
    ok(": >../bin/nvcc.counts; " + command);
    Strings counts = split(read("../bin/nvcc.counts"), "\n");
    std::erase(counts, "0");
    return counts;
  }
};

TEST_F(Refactor, TheCauseStandsAloneAndNoHostCodeIsNamed) {
  add_a_parameter();
  const json answer = ask("bisect fir");
  const json& finding = answer["findings"].at(0);
  EXPECT_EQ(finding["verdict"], "single");
  EXPECT_EQ(finding["after"]["registers"], bare_registers("a.cu"));
  EXPECT_THAT(each(finding["hunks"], "line"), ElementsAre(12));
  EXPECT_THAT(each(finding["needed"], "line"), ElementsAre(8));
  EXPECT_LE(answer["compiles"], 5);
  const std::string text = ok("regblame bisect fir");
  EXPECT_THAT(text, HasSubstr("+  p[100] = hold<40>(p, m + shift);\n                   ^^       ^ ^^^^^\n"));
  EXPECT_THAT(text, HasSubstr("needs 1 other change to compile: a.cu:8"));
}

TEST_F(Refactor, LinesThatOnlyANewLoopIndentsAreNotNamedAndNothingIsLeftBehind) {
  build(R"(__global__ void k(float* p, int n) {
  if (n > 0) {
    if (n > 9) {
      return;
    }
    p[99] = hold<10>(p, n);
  }
}
)",
        "start");
  build(R"(__global__ void k(float* p, int n) {
  for (float sum = 0; sum < n; sum += hold<40>(p, n)) {
    if (n > 0) {
      if (n > 9) {
        return;
      }
      p[99] = hold<10>(p, n);
    }
  }
}
)",
        "loop");
  const json finding = ask("bisect k")["findings"].at(0);
  EXPECT_EQ(finding["verdict"], "single");
  EXPECT_THAT(each(finding["hunks"], "patch"),
              ElementsAre("+  for (float sum = 0; sum < n; sum += hold<40>(p, n)) {\n"));
  EXPECT_EQ(ok("ls -A \"$TMPDIR\""), "");
}

TEST_F(Refactor, AllLinesFromAMergedSideHaveTheMergesNumbers) {
  add_a_parameter();
  ok("git branch topic && git reset -q --hard HEAD~ && sed -i '1i // one\\n// two' a.cu && git commit -qam remarks");
  ok("git merge -q topic -m merge");
  compile("a.cu");
  const json finding = ask("bisect fir")["findings"].at(0);
  EXPECT_THAT(each(finding["hunks"], "line"), ElementsAre(14));
  EXPECT_THAT(each(finding["needed"], "line"), ElementsAre(10));
}

TEST_F(Refactor, AnArgumentThatIsComputedIsNamedWithItsUse) {
  build(
      "__device__ float f(float x) {\n  x *= x;\n  return x;\n}\n__global__ void k(float* p) {\n  p[0] = f(p[1]);\n}\n",
      "start");
  build(
      "__device__ float f(float x, float y) {\n  x *= x;\n  return x + y;\n}\n__global__ void k(float* p) {\n  p[0] = "
      "f(p[1], sinf(p[2]));\n}\n",
      "more");
  EXPECT_THAT(each(ask("bisect k")["findings"].at(0)["hunks"], "line"), ElementsAre(9, 12));
}

TEST_F(Refactor, WhatItProvedIsShownFromThenOnAndTravels) {
  add_a_parameter();
  EXPECT_THAT(ask("blame")["findings"].at(0)["proven"], IsEmpty());
  ok("regblame bisect fir && git init -q --bare ../remote && git remote add origin ../remote && git push -q origin "
     "HEAD:main");
  ok("regblame push && git clone -q -b main ../remote ../clone && regblame -C ../clone pull");
  for (const std::string place : {"-C . ", "-C ../clone "}) {
    EXPECT_THAT(each(ask(place + "blame")["findings"].at(0)["proven"].at(0)["hunks"], "line"), ElementsAre(12));
    EXPECT_THAT(ok("regblame " + place + "blame"), HasSubstr("+  p[100] = hold<40>"));
    EXPECT_THAT(ok("regblame " + place + "log fir"), HasSubstr("a.cu:12"));
    EXPECT_THAT(ok("regblame " + place + "report -o ../page.html && cat ../page.html"),
                HasSubstr(R"("file":"a.cu","line":12,"patch")"));
  }
}

TEST_F(Refactor, ItsCommitTakesThePlaceOfARangeAndLinesOfUncommittedWorkStayHere) {
  build(kernel("k", 10), "start");
  write("a.cu", hold + kernel("k", 40));
  const std::string guilty = commit("grow");
  build(kernel("k", 40) + "// more\n", "innocent");
  EXPECT_EQ(ask("blame")["findings"].at(0)["commit"], nullptr);
  ok("regblame bisect k");
  EXPECT_EQ(ask("blame")["findings"].at(0)["commit"], guilty);
  EXPECT_EQ(ask("log k")["series"].at(0)["points"].at(1)["commit"], guilty);

  write("a.cu", hold + kernel("k", "77"));
  compile("a.cu");
  ok("regblame bisect k");
  EXPECT_THAT(ok("regblame blame"), HasSubstr("n = 77"));
  EXPECT_THAT(ok("regblame export -"), testing::AllOf(HasSubstr("n = 40"), Not(HasSubstr("n = 77"))));
}

TEST_F(Refactor, InALargeUnitOnlyTheKernelIsCompiled) {
  count_kernels();
  build(many(10), "start");
  build(many(40), "grow");
  for (const char* command : {"bisect 'k<7>'", "explain 'k<7>'", "try 'k<7>' --with -maxrregcount=24"})
    EXPECT_THAT(counts_of(std::string("regblame ") + command), testing::AllOf(Not(IsEmpty()), testing::Each("1")))
        << command;
  EXPECT_THAT(counts_of("regblame try 'k<7>' --with -DSIZE=3 --with -G"), ElementsAre("13", "13"));
  EXPECT_EQ(ask("try 'k<7>' --with -maxrregcount=24")["variants"].at(0)["kernels"].at(0)["registers"],
            bare("-maxrregcount=24 a.cu").at("sm_80 _Z1kILi7EEvPf")[0]);
}

TEST_F(Refactor, BackfillOfOneKernelSparesTheCommitsThatChangeOnlyOthers) {
  std::string guilty;
  for (int number = 0; number < 10; ++number) {
    write("a.cu", hold + many(number < 5 ? 10 : 40, 10 + number));
    write("b.cu", kernel("elsewhere", 10 + number));
    const std::string id = commit("change");
    if (number == 5) guilty = id;
  }
  compile("a.cu");
  compile("b.cu");
  const json answer = ask("backfill HEAD --kernel 'k<7>'");
  EXPECT_EQ(answer["compiles"], 4);
  EXPECT_EQ(ask("blame 'k<7>'")["findings"].at(0)["commit"], guilty);
}

TEST_F(Refactor, ACauseInHostCodeIsFoundInTheWholeUnit) {
  const auto launching = [](const std::string& size) {
    return "template <int N> __global__ void k(float* p) { p[99] = hold<N>(p, 1); }\nvoid launch(float* p) {\n"
           "  constexpr int size = " +
           size + ";\n  k<size><<<1, 32>>>(p);\n  p[0] = " + size + ";\n}\n";
  };
  build(launching("10"), "start");
  build(launching("40"), "grow");
  const json finding = ask("bisect k")["findings"].at(0);
  EXPECT_EQ(finding["cut"], false);
  EXPECT_THAT(each(finding["hunks"], "line"), ElementsAre(9));
}

TEST_F(Refactor, ALambdaInAHostFunctionIsDeviceCode) {
  const auto with_lambda = [](const std::string& size) {
    return "template <class F> __global__ void each(F f) { f(); }\nvoid solve(float* p) {\n"
           "  each<<<1, 32>>>([=] __device__() { p[99] = hold<" +
           size + ">(p, 1); });\n  cudaDeviceSynchronize();\n  p[0] = " + size + ";\n}\n";
  };
  for (const char* size : {"10", "40"}) {
    write("a.cu", hold + with_lambda(size));
    commit(size);
    compile("--extended-lambda a.cu");
  }
  EXPECT_THAT(each(ask("bisect solve")["findings"].at(0)["hunks"], "line"), ElementsAre(9));
}

TEST_F(Refactor, OutOfCompilesItSaysWhatIsClearedAndWhatIsSuspect) {
  add_a_parameter();
  const json finding = ask("bisect fir --max-compiles 2")["findings"].at(0);
  EXPECT_EQ(finding["verdict"], "undetermined");
  EXPECT_THAT(each(finding["suspects"], "line"), ElementsAre(8, 12));
  EXPECT_THAT(each(finding["cleared"], "line"), ElementsAre(14, 18));
}

TEST_F(Refactor, AProofIsNotShownUnderOtherFlags) {
  for (const std::string size : {"10", "40"}) {
    write("a.cu", "#define A " + size + "\n\n#define B " + size + "\n" + kernel("k", "SIZE"));
    commit(size);
    for (const std::string name : {"A", "B"})
      ok("REGBLAME_BUILD=" + name + " regblame-launch nvcc -arch=sm_80 -c a.cu -DSIZE=" + name);
  }
  ok("regblame bisect k --build A");
  EXPECT_THAT(ask("blame --build A")["findings"].at(0)["proven"], Not(IsEmpty()));
  EXPECT_THAT(ask("blame --build B")["findings"].at(0)["proven"], IsEmpty());
}

TEST_F(Refactor, InAHeaderThatMovedTheChangedLineIsNamed) {
  write("a.cuh", kernel("blur", 10));
  build("#include \"a.cuh\"\n", "start");
  ok("mkdir new && git mv a.cuh new/b.cuh");
  write("new/b.cuh", kernel("blur", 40));
  build("#include \"new/b.cuh\"\n", "move");
  const json finding = ask("bisect blur")["findings"].at(0);
  EXPECT_THAT(each(finding["hunks"], "patch"), ElementsAre("-  constexpr int n = 10;\n+  constexpr int n = 40;\n"));
  EXPECT_THAT(each(finding["needed"], "file"), ElementsAre("a.cu"));
}

TEST_F(Refactor, OverloadsAreToldApartWhereverBothAreShown) {
  for (const int size : {10, 40}) build(kernel("k", size) + replace_all(kernel("k", size), "float", "double"), "grow");
  for (const char* command : {"diff HEAD~ --all", "log k", "blame k"})
    EXPECT_THAT(ok(std::string("regblame ") + command), testing::ContainsRegex("k\\(double")) << command;
}

TEST_F(Refactor, ANewKernelIsTracedToItsCommitAndExplained) {
  build(kernel("old", 10), "start");
  write("a.cu", hold + kernel("old", 10) + spilling_kernel("big", 60));
  const std::string added = commit("add");
  build(kernel("old", 10) + spilling_kernel("big", 60) + "// more\n", "innocent");
  EXPECT_EQ(ask("bisect big")["new"].at(0)["commit"], added);
  EXPECT_THAT(ok("regblame bisect big --metric spills"),
              testing::AllOf(HasSubstr("added in commit " + added.substr(0, 7)), HasSubstr("Spills: ")));
}

TEST_F(Refactor, SoIsOneThatCameWithANewFile) {
  build(kernel("old", 10), "start");
  write("b.cu", hold + kernel("fresh", 20));
  const std::string added = commit("add a file");
  write("b.cu", hold + kernel("fresh", 20) + "// more\n");
  commit("innocent");
  write("notes.txt", "no source");
  commit("notes");
  compile("b.cu");
  const auto known = ask("blame")["new"].at(0);
  EXPECT_TRUE(known["commit"].is_null());
  EXPECT_EQ(known["candidates"].size(), 2U);
  EXPECT_EQ(ask("bisect fresh")["new"].at(0)["commit"], added);
}

}  // namespace
}  // namespace regblame::test
