#pragma once
// regblame.toml and regblame.lock of one working tree, parsed again only when they change. Safe for several threads.

#include <mutex>

#include "analysis/budget/judge.hpp"
#include "system/files.hpp"

namespace regblame::daemon {

class BudgetFiles {
 public:
  explicit BudgetFiles(fs::path root) : root_(std::move(root)) {}

  /// Throws analysis::FileError.
  std::shared_ptr<const analysis::Budget> read();

 private:
  const fs::path root_;
  std::mutex mutex_;
  std::pair<std::string, std::string> budget_texts_;
  std::shared_ptr<const analysis::Budget> budget_;
};

}  // namespace regblame::daemon
