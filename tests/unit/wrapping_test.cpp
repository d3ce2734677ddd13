#include "output/format/wrapping.hpp"

#include <gmock/gmock.h>

#include "tests/support/random.hpp"

namespace regblame::output {
namespace {

using testing::ElementsAre;

TEST(Wrapping, ANameIsKeptWholeAndACommandCanStillBePasted) {
  EXPECT_THAT(wrapped("  it is about blur<float, 4> again", 24),
              ElementsAre("  it is about", "      blur<float, 4>", "      again"));
  EXPECT_THAT(wrapped("next: regblame bisect 'blur<float, 4>' --metric spills", 32),
              ElementsAre("next:", "    regblame bisect \\", "      'blur<float, 4>' \\", "      --metric spills"));
}

TEST(Wrapping, NoWordIsLostAndOnlyALoneWordIsTooWide) {
  test::Random random(26);
  for (int round = 0; round < 2000; ++round) {
    const std::string line =
        printable(random.damaged("  a.cu:3: error: blur<a, b<c, d>> can't fit 'in this' width -> so  it is broken"));
    const Strings lines = wrapped(line, 30);
    EXPECT_EQ(split(join(lines, " "), " "), split(line, " "));
    for (const std::string& one : lines)
      EXPECT_TRUE(one.size() <= 30 || lines.size() == 1 || split(one, " ").size() == 1) << one;
  }
}

}  // namespace
}  // namespace regblame::output
