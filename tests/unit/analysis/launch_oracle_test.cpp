// The reader of launch sites against the host compiler, which runs the same functions with the launch stubbed.

#include <gmock/gmock.h>

#include "analysis/launch/sites.hpp"
#include "system/files.hpp"
#include "system/process.hpp"
#include "tests/support/random.hpp"

namespace regblame::analysis {
namespace {

constexpr const char* prelude = R"(
#include <algorithm>
#include <climits>
#include <cmath>
#include <cstdint>
#include <functional>
#include <tuple>
typedef double real;
using Ref = int&;
const int t = 992;
constexpr bool is_big = false;
#define PART 1024 /* of which
  we take */ / 16
#if ULONG_MAX > 65535
#define WIDE 64
#else
#define WIDE 960
#endif
#ifndef USUAL
#define USUAL 96
#endif
#define HALVE(x) x /= 2
void cuda_fit(int& x) { x = 48; }
void cudaFit(int& x) { x = 40; }
void by_alias(Ref x) { x = 56; }
void wrapped(std::reference_wrapper<int> x) { x.get() = 72; }
int by_value(int x) { return x = 80; }
template <class T> void option(const char*, T& x) { x = 88; }
template <class T> T up(T a, T b) { return (a + b - 1) / b; }
struct Holder { int& x; };
)";

/// A function of `int n`, in which "LAUNCH(grid, block)" stands for a launch.
std::string random_body(test::Random& random) {
  const std::string size =
      random.one_of({"128", "PART", "WIDE", "USUAL", "32 * sizeof(real)", "1 << 9", "std::min(64, 256)"});
  const std::string declaration = random.one_of(
      {"int t = @;", "int t(@);", "int a = 1, t = @;", "std::int32_t a = n / 2, t = @;", "int v = @; int& t = v;",
       "int a, t, b; t = @;", "int v = @, &t = v;", "auto t = int(@);", "static int t = @;"});
  const std::string use = random.one_of({"",
                                         "",
                                         "",
                                         "cuda_fit(t);",
                                         "cudaFit(t);",
                                         "by_alias(t);",
                                         "wrapped(t);",
                                         "by_value(t);",
                                         "option<int>(\"t\", t);",
                                         "up(n, t);",
                                         "HALVE(t);",
                                         "Holder{t}.x = 24;",
                                         "std::tie(t) = std::tuple(16);",
                                         "[&] { t = 8; }();",
                                         "(t) = 104;",
                                         "(n > 0 ? t : n) = 112;",
                                         "Ref r = t; r = 120;",
                                         "auto&& r = t; --r;",
                                         "int* p = &t; *p = 136;",
                                         "{ int t = 3; }",
                                         "int u = t * 2;",
                                         "std::swap(t, n);",
                                         "(n, t) = 144;",
                                         "\n#ifdef M_PI\nt = 152;\n#endif\n"});
  const std::string launch =
      random.one_of({"LAUNCH(n, t);", "LAUNCH(n, t);", "LAUNCH((n + t - 1) / t, dim3(t / 2, 2));",
                     "LAUNCH(n < 9 ? n : 9, t > 64 ? 64 : 32);", "LAUNCH(n << 1, t >> 1);",
                     "if (n > 99) LAUNCH(1, t); else LAUNCH(1, 32);", "if (is_big) LAUNCH(1, 1024); else LAUNCH(1, t);",
                     "if constexpr (sizeof(real) == 4) { LAUNCH(1, 1024); } else { LAUNCH(1, t); }",
                     "if (0) LAUNCH(1, 1024); LAUNCH(1, t);",
                     "if (std::is_same<real, double>::value) { LAUNCH(1, t); return; } LAUNCH(1, 1024);",
                     "for (int i = 0, t = 160; i < 1; ++i) LAUNCH(1, t);", "[](const short& t) { LAUNCH(1, t); }(168);",
                     "switch (sizeof(real)) { case 4: LAUNCH(1, 1024); break; default: LAUNCH(1, t); }",
                     "{\n#ifdef NO_SUCH\nn = 0; const int t = 1024;\n#endif\nLAUNCH(1, t); }",
                     "is_big ? LAUNCH(1, 1024) : LAUNCH(1, t);"});
  return replace_all(declaration, "@", size) + " " + use + " " + launch;
}

std::set<std::int64_t> sizes_read(const std::string& body) {
  const std::string source = std::string(prelude) +
                             "#define LAUNCH(...) k<<<__VA_ARGS__>>>()\n__global__ void k() {}\nvoid f(int n) { " +
                             body + " }\n";
  UnitSources unit{.source = "a.cu", .files = {{"a.cu", std::make_shared<SourceFile>(source)}}};
  Kernels kernels(1);
  kernels.front().symbol = "k()";
  std::map<std::string, InSource> found = read_sources(unit, kernels);
  std::set<std::int64_t> sizes;
  for (const LaunchShape& site : found["k()"].sites) sizes.insert(site.threads);
  return sizes;
}

TEST(LaunchSites, WhatIsReadIsWhatTheCompiledProgramLaunches) {
  constexpr std::size_t count = 600;
  test::Random random(22);
  Strings bodies;
  std::string program = std::string(prelude) + R"(
#include <cstdio>
struct dim3 { unsigned x, y; dim3(unsigned x, unsigned y = 1) : x(x), y(y) {} };
void LAUNCH(dim3, dim3 block) { std::printf(" %u", block.x * block.y); }
)";
  std::string calls;
  for (std::size_t number = 0; number < count; ++number) {
    const std::string name = "f" + std::to_string(number);
    program += "void " + name + "(int n) { " + bodies.emplace_back(random_body(random)) + " }\n";
    calls += name + "(5); " + name + "(200); std::puts(\"\");\n";
  }
  const system::TemporaryDirectory directory("rb-");
  system::write_file(directory.path() / "a.cpp", program + "int main() {\n" + calls + "}\n");
  const system::Outcome ran =
      system::run({.arguments = {"sh", "-c", "c++ -std=c++17 -w a.cpp && ./a.out"}, .directory = directory.path()});
  ASSERT_EQ(ran.status, 0) << ran.err;

  const Strings lines = split(ran.out, "\n");
  ASSERT_EQ(lines.size(), count);
  std::size_t known = 0;
  for (std::size_t number = 0; number < count; ++number) {
    std::set<std::int64_t> launched;
    for (const std::string& size : split(lines[number], " ")) launched.insert(std::stoll(size));
    const std::set<std::int64_t> read = sizes_read(bodies[number]);
    if (read.empty()) continue;
    ++known;
    EXPECT_EQ(read, launched) << bodies[number];
  }
  EXPECT_GT(known, count / 30);
}

}  // namespace
}  // namespace regblame::analysis
