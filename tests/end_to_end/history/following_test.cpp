// One kernel through its life, with the real compiler's names.

#include "tests/support/sandbox.hpp"

namespace regblame::test {
namespace {

class Following : public Sandbox {};

TEST_F(Following, LogAndBlameFollowARenameATemplateAndAMove) {
  write("a.cu", kernel("smooth", 10));
  const std::string born = commit("start");
  compile("a.cu");
  write("a.cu", kernel("denoise", 10));
  commit("rename");
  compile("a.cu");
  write("a.cu",
        "template <int N>\n" + kernel("denoise", "N") + "template __global__ void denoise<20>(volatile float*);\n");
  const std::string templated = commit("template");
  compile("a.cu");
  ok("git mv a.cu b.cu && sed -i s/20/40/ b.cu");
  const std::string moved = commit("move");
  compile("b.cu");
  const json series = ask("log denoise")["series"];
  ASSERT_EQ(series.size(), 1);
  EXPECT_THAT(each(series[0]["points"], "commit"), ElementsAre(born, templated, moved));
  EXPECT_EQ(ask("blame")["findings"].at(0)["commit"], moved);
  EXPECT_THAT(each(ask("diff HEAD~3 HEAD~2 --all")["changes"], "match"), ElementsAre("renamed"));
  EXPECT_THAT(each(ask("bisect denoise")["findings"].at(0)["hunks"], "line"), ElementsAre(10));
  write("regblame.toml", "[[pair]]\nbefore = 'smooth'\nafter = 'denoise'\nsame = false\n");
  EXPECT_THAT(each(ask("diff HEAD~3 HEAD~2")["changes"], "status"), ElementsAre("added", "removed"));
}

TEST_F(Following, ALambdaInsertedAboveAnotherIsAdded) {
  const std::string head =
      "template <class F> __global__ void each(F f) { f(threadIdx.x); }\nstatic void run(double* p) {\n";
  const std::string tail =
      "  each<<<1, 1>>>([=] __device__(int i) { p[i] = sin(p[i]); });\n}\nint main() { run(nullptr); }\n";
  write("a.cu", head + tail);
  commit("start");
  compile("--extended-lambda a.cu");
  write("a.cu", head + "  each<<<1, 1>>>([=] __device__(int i) { p[i] = 0; });\n" + tail);
  compile("--extended-lambda a.cu");
  const json changes = ask("diff")["changes"];
  EXPECT_THAT(each(changes, "status"), ElementsAre("added"));
  EXPECT_THAT(each(changes, "after/name"), ElementsAre("each<run::lambda#1>"));
}

TEST_F(Following, TheOneInstanceThatRoseIsNotHiddenAmongSixteenThatFell) {
  std::string instances;
  for (int n = 0; n <= 16; ++n)
    instances += "template __global__ void tile<" + std::to_string(n) + ">(volatile float*);\n";
  write("a.cu", "template <int N>\n" + kernel("tile", "30 + N") + instances);
  commit("start");
  compile("a.cu");
  write("a.cu", "template <int N>\n" + kernel("tile", "N == 7 ? 60 : 4 + N") + instances);
  compile("a.cu");
  const Strings lines = split(ok("regblame diff"), "\n");
  EXPECT_THAT(lines.at(0), HasSubstr("1 kernel grew (1 lost occupancy), 16 shrank"));
  EXPECT_THAT(lines.at(2), testing::StartsWith("tile<7>"));
  EXPECT_THAT(lines.at(4), HasSubstr("15 more instances, shrank"));
}

}  // namespace
}  // namespace regblame::test
