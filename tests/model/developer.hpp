#pragma once
// Edits, builds, commits and shares the project at random.

#include "tests/model/world.hpp"

namespace regblame::model_test {

/// What the developer wants of the gate after a step, for the uncommitted work.
enum class Wish { nothing, accept, check };

class Developer {
 public:
  /// Makes and builds the first commit.
  explicit Developer(World& world);

  /// One thing that a user might do.
  Wish step();

 private:
  /// A loss that is accepted and merged, then fixed, then brought back. Each stage is a step.
  struct Relapse {
    enum class Stage { cause, fix, bring_back };
    Stage stage = Stage::cause;
    std::string source{};
    std::string good_text{};
    std::string bad_text{};
  };

  void change_number(const std::string& path, const std::string& lead, const std::vector<int>& choices);
  void replace_text(const std::string& path, const std::string& one, const std::string& other);
  void add_source();
  void move_kernel();
  void edit();
  void edit_for_feature(const std::string& what, const std::string& source);
  void commit();
  void use_git();
  Wish continue_relapse();

  World& world_;
  test::Random& random_;
  std::optional<Relapse> relapse_;
  int names_ = 0;
};

}  // namespace regblame::model_test
