#include "tests/support/sandbox.hpp"

namespace regblame::test {
namespace {

class Demo : public Sandbox {};

TEST_F(Demo, ItBlamesTheCommitFailsTheBudgetNamesTheLineAndEndsOnTheCure) {
  const std::string shown = ok("REGBLAME_BIN=" + shell_word(REGBLAME_BIN_DIR) + " \"$SOURCES/scripts/demo\"");
  EXPECT_THAT(shown, HasSubstr("\"Index large grids\" by Demo"));
  EXPECT_THAT(shown, testing::ContainsRegex("src/advect.cu:[0-9]+: error: advect<float, 4> uses"));
  EXPECT_THAT(shown.substr(shown.rfind("$ regblame bisect")),
              testing::AllOf(HasSubstr("+  int64_t cell"), HasSubstr("single cause")));
  EXPECT_THAT(shown.substr(shown.rfind("$ regblame tune")), HasSubstr("Best: "));
}

}  // namespace
}  // namespace regblame::test
