#pragma once
// What the referees share: asking regblame, and counting both ways for it to be wrong.

#include <nlohmann/json_fwd.hpp>

#include "tests/model/world.hpp"

namespace regblame::model_test {

struct Score {
  Strings false_answers;
  Strings needless_doubts;              ///< "cannot tell", where regblame had all that it needs
  std::map<std::string, int> verified;  ///< answers that were held against the truth, by kind

  void require_true(bool holds, const std::string& kind, const std::string& what);
  void require_answer(bool holds, const std::string& kind, const std::string& what);
  bool is_clean() const { return false_answers.empty() && needless_doubts.empty(); }
};

/// Runs regblame with --json. Empty arguments are left out.
system::Outcome run_regblame(const World& world, Strings arguments);

/// Throws if there is no answer.
nlohmann::json ask(const World& world, const Strings& arguments);

/// With no command, nothing shows that a generated source is current once code that it did not read has changed.
bool doubts_generated_source(const std::string& answer);

/// A short id; an empty commit is the working tree.
std::string label_of(const std::string& commit);

}  // namespace regblame::model_test
