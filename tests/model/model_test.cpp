// Random histories, with every answer held against the truth. scripts/model plays many more, and lists
// the variables that steer a run.

#include <gmock/gmock.h>

#include "tests/model/developer.hpp"
#include "tests/model/gate_referee.hpp"
#include "tests/model/history_referee.hpp"

namespace regblame::model_test {
namespace {

unsigned setting(const char* name, unsigned otherwise) {
  return static_cast<unsigned>(to_integer(system::variable(name)).value_or(otherwise));
}

void play(World& world, Score& score) {
  constexpr int steps = 20;
  const bool keeps_going = setting("MODEL_KEEP_GOING", 0) != 0;
  Developer developer(world);
  HistoryReferee history(world, score);
  GateReferee gate(world, score);
  for (int step = 0; step < steps && (score.is_clean() || keeps_going); ++step) {
    const Wish wish = developer.step();
    const Strings line = world.git({"rev-list", "--first-parent", "HEAD"});
    // The history's questions take the most time, and what it gets wrong is mostly still wrong a step later.
    if (step % 2 == 0 || step + 1 == steps) history.examine(line);
    if (wish == Wish::nothing) gate.examine(line);
    if (wish == Wish::accept) gate.accept_against(line[0]);
    if (wish == Wish::check) gate.check_against(line[0]);
  }
}

class Model : public testing::TestWithParam<unsigned> {};

TEST_P(Model, NoAnswerIsFalseAndNoneIsWithheld) {
  World world(GetParam());
  Score score;
  EXPECT_NO_THROW(play(world, score));
  for (const std::string& answer : score.false_answers) ADD_FAILURE() << "false answer: " << answer;
  for (const std::string& doubt : score.needless_doubts) ADD_FAILURE() << "needless doubt: " << doubt;
  EXPECT_GT(score.verified["show"], 0);
  if (HasFailure()) std::cout << join(world.steps(), "\n") << "\n";
  for (const auto& [kind, count] : score.verified) std::cout << "verified " << count << " " << kind << "\n";
  std::cout << "wrong " << score.false_answers.size() << " false answers\n"
            << "wrong " << score.needless_doubts.size() << " needless doubts\n";
}

INSTANTIATE_TEST_SUITE_P(Seed, Model,
                         testing::Range(setting("MODEL_FIRST_SEED", 0),
                                        setting("MODEL_FIRST_SEED", 0) + setting("MODEL_RUNS", 16)),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace regblame::model_test
