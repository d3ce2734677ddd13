#include "tests/model/score.hpp"

#include <nlohmann/json.hpp>

namespace regblame::model_test {

void Score::require_true(bool holds, const std::string& kind, const std::string& what) {
  ++verified[kind];
  if (!holds) false_answers.push_back(kind + ": " + what);
}

void Score::require_answer(bool holds, const std::string& kind, const std::string& what) {
  ++verified[kind + ", no doubt allowed"];
  if (!holds) needless_doubts.push_back(kind + ": " + what);
}

system::Outcome run_regblame(const World& world, Strings arguments) {
  std::erase(arguments, "");
  arguments.insert(arguments.begin(), "regblame");
  arguments.emplace_back("--json");
  return world.run(arguments);
}

nlohmann::json ask(const World& world, const Strings& arguments) {
  const system::Outcome outcome = run_regblame(world, arguments);
  if (outcome.out.empty()) throw std::runtime_error(join(arguments, " ") + " gave no answer: " + outcome.err);
  return nlohmann::json::parse(outcome.out);
}

bool doubts_generated_source(const std::string& answer) {
  return contains(answer, "cannot judge build/op.cu");
}

std::string label_of(const std::string& commit) {
  return commit.empty() ? "the working tree" : commit.substr(0, 7);
}

}  // namespace regblame::model_test
