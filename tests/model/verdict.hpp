#pragma once
// The true verdict on a pull request, from clean builds of both sides.

#include "tests/model/truth.hpp"

namespace regblame::model_test {

enum class LossKind { spills, occupancy, launch, identity };

/// `open`: the documented rules allow an error as well as none.
enum class Severity { none, open, error };

struct TrueLoss {
  std::string kernel;
  LossKind kind = LossKind::spills;
  Severity severity = Severity::error;
  std::string remark{};  ///< the rule that decided, if it was not the plain one
};

struct Sides {
  const TrueBuild& base;
  const TrueBuild& head;
  const TrueBuild& base_by_head_toolkit;
};

/// Every loss, those that only warn too. Allowances are not looked at.
std::vector<TrueLoss> losses_between(const Sides& sides, bool is_strict);

/// Such as "spills, stale allowance".
std::string describe(const TrueLoss& loss);

/// What each entry of regblame.lock was written for. The entries are known by their text, so their keys may change.
class Acceptances {
 public:
  /// After an accept, which left that lock file.
  void remember(const std::string& lock, const TrueBuild& head, const std::vector<TrueLoss>& losses);

  /// Lowers the severity of a loss that `lock` excuses.
  void apply(TrueLoss& loss, const Usage& usage, const std::string& lock, const std::string& base_lock) const;

 private:
  struct Accepted {
    Usage usage;
    std::set<LossKind> kinds;
  };

  std::map<std::string, Accepted> entries_;
};

}  // namespace regblame::model_test
