#pragma once
// Holds check --base and accept --base against the verdict that clean builds of both sides give.

#include "tests/model/score.hpp"
#include "tests/model/verdict.hpp"

namespace regblame::model_test {

class GateReferee {
 public:
  GateReferee(World& world, Score& score) : world_(world), score_(score), random_(world.random()) {}

  /// Asks about some recent changes. `line` is HEAD and its first parents.
  void examine(const Strings& line);
  /// Asks about the working tree against that commit, with a build command and without.
  void check_against(const std::string& base);
  /// Accepts the losses of the working tree against that commit. The same check must then pass.
  void accept_against(const std::string& base);

 private:
  struct Question {
    std::string head{};  ///< empty for the working tree
    std::string base_as_given{};
    std::string base{};    ///< the merge base
    std::string option{};  ///< --command or --configure, with its value
    std::string rules{};   ///< of regblame.toml; if there are any, one is strict
  };

  struct Answer {
    int status = 0;
    bool has_assumption = false;
    std::set<std::string> failed_kernels{};
    std::string description{};
  };

  struct Expectation {
    std::set<std::string> must_fail;  ///< kernels
    std::set<std::string> may_fail;
    std::string description;

    bool allows(int status) const { return status == 0 ? must_fail.empty() : status == 2 || !may_fail.empty(); }
  };

  Question random_question(const Strings& line, bool is_about_a_commit);
  std::string random_option();
  std::string random_rules();
  Answer put(const std::string& verb, const Question& question);

  std::vector<TrueLoss> losses_under(const Question& question, int local);
  Expectation expect(const Question& question, const std::set<int>& locals);
  bool is_built_and_current(const Question& question);
  bool must_answer(const Question& question);
  bool is_assumption_untrue(const Question& question);

  void examine_with_option(const Question& question);
  void examine_with_killed_compile(Question question);
  void examine_without_option(const Question& question);

  World& world_;
  Score& score_;
  test::Random& random_;
  Acceptances acceptances_;
};

}  // namespace regblame::model_test
