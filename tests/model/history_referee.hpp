#pragma once
// Holds the answers of show, diff, blame, log, gc and a plain check against the truth.
//
// A history cannot tell that a flag came from a header, or that a build file chose the toolkit. So both count as local
// settings here, like a flag from the environment. Nor does it know which commit a generated source came from: such a
// unit is held only to what was built here.

#include "tests/model/score.hpp"

namespace regblame::model_test {

class HistoryReferee {
 public:
  HistoryReferee(World& world, Score& score) : world_(world), score_(score) {}

  /// Asks each question once. `line` is HEAD and its first parents.
  void examine(const Strings& line);

 private:
  /// A change of one metric of a kernel, in one direction.
  struct Move {
    std::string kernel;
    int Usage::*metric = &Usage::spills;
    bool is_upward = true;
  };

  bool has_local_settings() const;
  /// `tree` as it is, and then with each other flag header and toolkit that a build has had.
  std::vector<Tree> with_each_setting(const Tree& tree) const;
  bool is_true(const nlohmann::json& kernel, const Tree& tree);
  bool is_known(const std::string& commit);
  /// Under any local setting.
  bool lies_between(const Tree& older, const Tree& newer, const Move& move);
  /// Whether a commit, or with none the uncommitted work, makes that move.
  bool makes(const std::string& commit, const Move& move);

  void examine_show(const std::string& commit);
  void examine_diff(const std::string& commit);
  void examine_attribution(const nlohmann::json& finding, const Move& move, const std::string& command);
  void examine_blame(const Strings& line);
  void examine_latest_rise(const Strings& line, const std::string& kernel, const nlohmann::json& finding);
  void examine_log();
  void examine_budget();
  void examine_gc();

  World& world_;
  Score& score_;
};

}  // namespace regblame::model_test
