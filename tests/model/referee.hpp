#pragma once
// Holds regblame's answers against the truth. It counts both ways to be wrong.

#include <nlohmann/json_fwd.hpp>

#include "tests/model/world.hpp"

namespace regblame::model {

struct Score {
  core::Strings false_answers;
  core::Strings needless_doubts;        ///< "cannot tell", where all was measured
  std::map<std::string, int> verified;  ///< answers that were held against the truth, by kind
};

class Referee {
 public:
  Referee(World& world, Score& score) : world_(world), score_(score) {}

  /// Asks each question once.
  void examine();

 private:
  nlohmann::json ask(core::Strings arguments, const system::Environment& more = {});
  void require_true(bool holds, const std::string& kind, const std::string& what);
  void require_answer(bool holds, const std::string& kind, const std::string& what);

  bool is_true(const nlohmann::json& kernel, const Tree& tree) const;
  bool is_known(const std::string& commit);
  /// Whether a commit, or with none the uncommitted work, moves the kernel that way under any local flag.
  bool moves(const std::string& commit, const std::string& kernel, bool upward);

  void examine_show(const std::string& commit);
  void examine_diff(const std::string& commit);
  void examine_attribution(const nlohmann::json& finding, const std::string& kernel, bool upward,
                           const std::string& command);
  void examine_blame_and_log(const core::Strings& line);
  void examine_latest_rise(const core::Strings& line, const std::string& kernel, const nlohmann::json& finding);
  void examine_budget();
  void examine_base(const std::string& base, bool with_command);
  void examine_gc();

  World& world_;
  Score& score_;
  int status_ = 0;  ///< of the last question
};

}  // namespace regblame::model
