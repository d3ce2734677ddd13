// Random histories, with every answer held against the truth after each step. scripts/model plays many more.

#include <gmock/gmock.h>

#include "tests/model/referee.hpp"

namespace regblame::model {
namespace {

using testing::IsEmpty;

unsigned setting(const char* name, unsigned otherwise) {
  return static_cast<unsigned>(core::to_integer(system::variable(name)).value_or(otherwise));
}

class Model : public testing::TestWithParam<unsigned> {};

TEST_P(Model, NoAnswerIsFalseAndNoneIsWithheld) {
  constexpr int steps = 20;
  World world(GetParam());
  Score score;
  Referee referee(world, score);
  for (int step = 0; step < steps && score.false_answers.empty() && score.needless_doubts.empty(); ++step) {
    world.step();
    referee.examine();
  }
  EXPECT_THAT(score.false_answers, IsEmpty()) << core::join(world.steps(), "\n");
  EXPECT_THAT(score.needless_doubts, IsEmpty()) << core::join(world.steps(), "\n");
  EXPECT_GT(score.verified["show"], 0);
  for (const auto& [kind, count] : score.verified) std::cout << "verified " << count << " " << kind << "\n";
  std::cout << "wrong " << score.false_answers.size() << " false answers\n"
            << "wrong " << score.needless_doubts.size() << " needless doubts\n";
}

// The lowest four bits of a seed choose its features, so sixteen in a row have every combination.
INSTANTIATE_TEST_SUITE_P(Seed, Model,
                         testing::Range(setting("MODEL_FIRST_SEED", 0),
                                        setting("MODEL_FIRST_SEED", 0) + setting("MODEL_RUNS", 16)),
                         testing::PrintToStringParamName());

// A source changes after it was built under two settings, and log must start that step from the figures of like
// settings.
INSTANTIATE_TEST_SUITE_P(BackToEarlierSettings, Model, testing::Values(333), testing::PrintToStringParamName());

// A spilling kernel moves out of a file that is then edited and not built, and must not fail the check as a new one.
INSTANTIATE_TEST_SUITE_P(MovedOutOfAnUnbuiltFile, Model, testing::Values(267), testing::PrintToStringParamName());

}  // namespace
}  // namespace regblame::model
