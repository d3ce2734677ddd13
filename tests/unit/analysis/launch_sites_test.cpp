#include <gmock/gmock.h>

#include "analysis/launch/run.hpp"
#include "analysis/launch/sites.hpp"
#include "tests/support/random.hpp"

namespace regblame::analysis {
namespace {

/// Each kernel's sites as "THREADS+SHARED", with "?" for what is unknown.
std::string sites_in(const std::string& source, const Strings& names = {"k()"}, const Strings& flags = {}) {
  Kernels kernels;
  for (const std::string& name : names) kernels.emplace_back().symbol = name;
  UnitSources unit{.source = "src/a.cu", .files = {}, .flags = flags};
  unit.files["src/a.cu"] = std::make_shared<SourceFile>("#include \"../lib/c.h\"\n__global__ void k() {}\n" + source);
  unit.files["lib/c.h"] =
      std::make_shared<SourceFile>("#ifndef C_H\n#define C_H\n#define WARP 32\nconstexpr int G = 4 * WARP;\n#endif\n");
  std::map<std::string, InSource> found = read_sources(unit, kernels);
  Strings all;
  for (const std::string& name : names) {
    Strings own;
    for (const LaunchShape& site : found[name].sites)
      own.push_back(std::to_string(site.threads) +
                    (site.dynamic_shared_bytes == 0
                         ? ""
                         : "+" + (site.dynamic_shared_bytes ? std::to_string(*site.dynamic_shared_bytes) : "?")));
    all.push_back(own.empty() ? "?" : join(own, ","));
  }
  return join(all, " ");
}

TEST(LaunchSites, WhatTheSourceFixesIsWorkedOut) {
  const std::pair<const char*, const char*> cases[] = {
      {"void f() { // old: \\\n k<<<1, 16>>>();\n int t = 32; dim3 b{t, 2}; k<<<1, b>>>(); }", "64"},
      {"void f() { k<<<n, 0x80u>>>(); }", "128"},
      {"void k(Picture& p) { k<<<1, 64>>>(); }\nvoid f() { k(picture); }", "64"},
      {"void f(int n) { if (n > 9) k<<<1, 64>>>(); else k<<<n << 1, G >> 2, 8>>>(); }", "32+8,64"},
      {"void f() { std::size_t n = 9, G = 64; k<<<n < 5 ? n : 5, G, 1 > 2>>>(); }", "64"},
      {"#define T 1024 /* a part\n of it */ / 16 \\\n\nvoid f() { k<<<1, T>>>(); }", "64"},
      {"template <class T> T up(T a, T b);\nvoid f(int n) { int t = 64; k<<<up(n, t), t>>>(t); }", "64"},
      {"void f() { k<<<f<1, 2>(n >> 1), G + WARP, 4 * sizeof(float), s>>>(); }", "160+16"},
      {"void f(int n) { dim3 grid(n), block(16, 8); k<<<grid, block, n>>>(); }", "128+?"},
      {"void f() { const dim3 b{8, 2, 2}; int t = b.x * 4; k<<<(n + t - 1) / t, t>>>(); }", "32"},
      {"void f() { const int G = 64; { const int G = 96; k<<<1, G>>>(); } k<<<1, G>>>(); }", "64,96"},
      {"#define GO(kernel, n) kernel<<<1, n>>>()\nvoid f() { GO(k, std::min(1 << 9, 768)); }", "512"},
      {"#if WARP > 32\n#define T 64\n#elif defined(WARP)\n#define T 96\n#endif\nvoid f() { k<<<1, T>>>(); }", "96"},
      {"#define T 64\nvoid f() { k<<<1, T>>>(); }\n#undef T\n#define T 32\n", "64"},
      {"struct C { static constexpr int T = 192; void f(); };\nvoid C::f() { k<<<1, T>>>(); }\nvoid g() { k<<<1, "
       "C::T>>>(); }",
       "192"},
      {"enum { A = 1, T = 320 };\nvoid f() { cudaFuncSetAttribute(k, 1, 2); k<<<1, static_cast<unsigned>(T)>>>(); }",
       "320"},
      {"void f() { k<<<1, 64>>>();\n#if 0\n k<<<1, n>>>();\n#endif\n /* k<<<1, 8>>>(); */ }", "64"},
  };
  for (const auto& [source, sites] : cases) EXPECT_EQ(sites_in(source), sites) << source;
  const std::string with_default = "#ifndef T\n#define T 64\n#endif\nvoid f() { k<<<1, T>>>(); }";
  EXPECT_EQ(sites_in(with_default), "64");
  EXPECT_EQ(sites_in(with_default, {"k()"}, {"-DT=512"}), "512");
}

TEST(LaunchSites, NothingIsGuessed) {
  for (const char* source : {
           "void f(int G) { k<<<1, G>>>(); }",
           "void f(int t = 256) { k<<<1, t>>>(); }",
           "void f() { int t = 256; if (x) t /= 2; k<<<1, t>>>(); }",
           "void f() { int t = 256; for (;;) { k<<<1, t>>>(); ++t; } }",
           "void f() { dim3 b(32); b.y = 4; k<<<1, b>>>(); }",
           "void f() { int t = 256; cudaOccupancyMaxPotentialBlockSize(&g, &t, k); k<<<1, t>>>(); }",
           "void f() { int t = 256; tune(t); k<<<1, t>>>(); }",
           "void f() { int t = 256; int& r = t; r = 2; k<<<1, t>>>(); }",
           "void f() { int t = 256; std::cin >> t; k<<<1, t>>>(); }",
           "void f() { for (int G : {1, 2}) k<<<1, G>>>(); }",
           "void f() { auto [a, G] = sizes(); k<<<1, G>>>(); }",
           "void f() { k<<<1, 64>>>(); k<<<1, n>>>(); }",
           "void f() { k<<<1, 64>>>(); launch(k, 128); }",
           "int t = 256;\nvoid f() { k<<<1, t>>>(); }",
           "struct C { int G = 64; void f() { k<<<1, G>>>(); } };",
           "struct C { int G; void f(); };\nvoid C::f() { k<<<1, G>>>(); }",
           "template <int G> void f() { k<<<1, G>>>(); }",
           "template <class T> void f() { k<<<1, T::G>>>(); }",
           "namespace a { constexpr int G = 64; }\nvoid f() { k<<<1, G>>>(); }",
           "#if CUDART_VERSION > 12000\n#define T 64\n#else\n#define T 96\n#endif\nvoid f() { k<<<1, T>>>(); }",
           "void f() { const uint8_t t = 300; k<<<1, t>>>(); }",
           "struct B { static const int G = 96; };\nstruct C : B { void f() { k<<<1, G>>>(); } };",
           "struct B { enum { G = 96 }; };\nclass C : public B { void f(); };\nvoid C::f() { k<<<1, G>>>(); }",
           "namespace a { const int N = 64, G = 64; }\nvoid f() { using namespace a; k<<<1, G>>>(); }",
           "void f() { decltype(1) G = 64; k<<<1, G>>>(); }",
           "#define T 32\n#pragma push_macro(\"T\")\n#define T 64\n#pragma pop_macro(\"T\")\nvoid f(){k<<<1,T>>>();}",
           "void f() { int t = 32; R m{t}; m.r = 128; k<<<1, t>>>(); }",
           "void f() { int a = 32, b = 1; (p ? a : b) = 128; k<<<1, a>>>(); }",
           "void f() { int a = 32; int& r = p ? b : a; r = 128; k<<<1, a>>>(); }",
           "void f() { k<<<1, 2.5 * 64>>>(); }",
           "void cuda_fit(dim3& b);\nvoid f() { dim3 b(1024); cuda_fit(b); k<<<1, b>>>(); }",
           "void f() { int t = 1024; option<int>(\"t\", t); k<<<1, t>>>(); }",
           "using R = int&;\nvoid set(R r);\nvoid f() { int t = 1024; set(t); k<<<1, t>>>(); }",
           "void f(const Size& G) { k<<<1, G>>>(); }",
           "void f(Size<int> G) { k<<<1, G>>>(); }",
           "void f() { int t = 1024; W w = {.r = t}; w.r = 64; k<<<1, t>>>(); }",
           "int max(int a, int b) { return a; }\nvoid f() { k<<<1, max(64, 1024)>>>(); }",
           "void f() { k<<<1, 64>>>(); return; k<<<1, 1024>>>(); }",
           "__global__ void k(int*);\nvoid f(int* p) { k<<<1, 1024>>>(p); }",
           "void f() { using lib::G; k<<<1, G>>>(); }",
           "void f() { if (sizeof(float) == 8) k<<<1, 1024>>>(); }",
           "void f() { if constexpr (is_big<real>) k<<<1, 1024>>>(); else k<<<1, 64>>>(); }",
           "#ifdef M_PI\n#define T 64\n#else\n#define T 1024\n#endif\nvoid f() { k<<<1, T>>>(); }",
           "#include <lib/tuning.h>\n#ifndef T\n#define T 1024\n#endif\nvoid f() { k<<<1, T>>>(); }",
           "void f() {\n#ifdef EOF\n g(); const int G = 1024;\n#endif\n k<<<1, G>>>(); }",
           "#ifdef EOF\n#define K k\n#else\n#define K j\n#endif\nvoid f() { k<<<1, 64>>>(); K<<<1, 1024>>>(); }",
           "#define T T + U\n#define U T\nvoid f() { k<<<1, T>>>(); }",
       })
    EXPECT_EQ(sites_in(source), "?") << source;
}

TEST(LaunchSites, EachInstanceHasItsOwn) {
  EXPECT_EQ(sites_in("void f() { k<<<1, 32>>>(a); }", {"k(int*)", "k(float*)"}), "? ?");
  EXPECT_EQ(sites_in("void f() { k<32><<<1, 32>>>(); k<G><<<1, 2 * G>>>(); }", {"k<32>()", "k<128>()"}), "32 256");
  EXPECT_EQ(sites_in("template <int N> void f() { dim3 b(N, 2); k<N><<<1, b>>>(); }", {"k<32>()", "k<128>()"}),
            "64 256");
  EXPECT_EQ(sites_in("void f() { k<float><<<1, 32>>>(); k<double><<<1, 64>>>(); }", {"k<float>()", "k<double>()"}),
            "32 64");
  EXPECT_EQ(sites_in("void f() { k<<<1, 32>>>(a); k<<<1, 64>>>(b); }", {"k<float>()", "k<double>()"}), "? ?");
  EXPECT_EQ(sites_in("template <int N> void f() { if constexpr (N > 4) k<N><<<1, 32>>>(); else k<N><<<1, 64>>>(); }",
                     {"k<2>()"}),
            "?");
}

TEST(LaunchSites, ArithmeticIsTheCompilers) {
  test::Random random(7);
  for (int round = 0; round < 500; ++round) {
    const std::size_t a = 1 + random.below(20);
    const std::size_t b = 1 + random.below(20);
    const std::size_t c = 1 + random.below(4);
    const std::string source = "const int a = " + std::to_string(a) + ";\n#define B (" + std::to_string(b) +
                               ")\nvoid f() { auto c = " + std::to_string(c) +
                               "; k<<<1, a + B * c / 2 % 7 << (a < B ? 1 : c)>>>(); }";
    EXPECT_EQ(sites_in(source), std::to_string((a + b * c / 2 % 7) << (a < b ? 1 : c))) << source;
  }
}

TEST(LaunchSites, AnySourceOrTraceIsReadToItsEnd) {
  test::Random random(8);
  for (int round = 0; round < 2000; ++round) {
    const std::string sites = sites_in(random.damaged(
        "#define GO(x, ...) k##x<<<1, __VA_ARGS__>>>()\n#if defined(A) || !B\nenum { T = 2 };\n#endif\n"
        "template <int N> struct C { static const int M = N; void f() { dim3 b(T, (int)M); GO(, b); } };"));
    EXPECT_THAT(sites, testing::MatchesRegex("[0-9?,+]+"));
    const Trace trace = read_traces({random.damaged("gpu 0 90 H\nproblem p\nkernel 0 32 0 128 0 3 900 7 _Z1kv\n")}, 1);
    for (const auto& run : trace.runs) EXPECT_GT(total_of(run.kernels.at(0).launches).count, 0);
  }
}

TEST(Launches, TheSpreadOfTwoGroupsIsThatOfAllTheirLaunches) {
  // 10 and 30, and 50 and 70.
  EXPECT_EQ(
      total_of({{.count = 2, .nanoseconds = 40, .deviation = 10}, {.count = 2, .nanoseconds = 120, .deviation = 10}})
          .deviation,
      22);
}

}  // namespace
}  // namespace regblame::analysis
