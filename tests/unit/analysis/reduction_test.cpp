#include "analysis/source/reduction.hpp"

#include <gmock/gmock.h>

#include "analysis/source/outline.hpp"
#include "tests/support/random.hpp"

namespace regblame::analysis {
namespace {

/// The tokens that are left of a source that is reduced to k.
std::string left_of(const std::string& source) {
  std::vector<SourceTexts> versions{{{"f", source}}};
  reduce_sources(versions, {"k"});
  EXPECT_EQ(std::ranges::count(versions[0]["f"], '\n'), std::ranges::count(source, '\n'));
  Strings words;
  for (const Token& token : tokens_of(versions[0]["f"])) words.emplace_back(token.text);
  return join(words, " ");
}

TEST(Reduction, HostCodeAndOtherKernelsGoAndWhatTheKernelNamesStays) {
  EXPECT_EQ(left_of("constexpr int n = 2; constexpr int m = 3;\n__device__ int f() { return n; }\n"
                    "__global__ void k() { f(); }\n__global__ void other() { }\nvoid run() { k<<<1, m>>>(); }\n"
                    "template __global__ void t<3>();\nvoid Solver::step() { run(); }"),
            "constexpr int n = 2 ; __device__ int f ( ) { return n ; } __global__ void k ( ) { f ( ) ; }");
}

TEST(Reduction, AHostFunctionThatIsNamedStaysDeclared) {
  EXPECT_EQ(left_of("void run() { other(); }\n__global__ void k(int run) {}"),
            "void run ( ) ; __global__ void k ( int run ) { }");
}

TEST(Reduction, WhatItDoesNotUnderstandStays) {
  for (const char* source :
       {"OPEN_NAMESPACE void f ( ) { }", "enum A { a } ;", "typedef void ( * f ) ( ) ;", "int a = 1 , b = 2 ;",
        "__device__ A operator + ( A , A ) { }", "template < > struct traits < A > { } ;"})
    EXPECT_EQ(left_of(source), source);
}

TEST(Reduction, ConditionsStayBalanced) {
  EXPECT_EQ(left_of("#if A\nvoid f(int) {\n#else\nvoid f() {\n#endif\n#pragma unroll\n}\n__global__ void k() {}"),
            "# if A # else # endif __global__ void k ( ) { }");
}

TEST(Reduction, AnySourceKeepsItsLines) {
  test::Random random(5);
  for (int round = 0; round < 3000; ++round) {
    std::string source = random.damaged(
        "#define A(x) template void k<x>();\nA(1);\ntemplate <int N> __global__ void k() {\n#if B\n"
        "  R\"(})\";\n#endif\n}\nstruct S { S(); };\nS::S() : a{1} { '\\''; }\nvoid f() { k(); }\n");
    std::erase(source, '\0');
    left_of(source);
  }
}

}  // namespace
}  // namespace regblame::analysis
