#pragma once
// History as one page that needs nothing else.

#include <set>

#include "analysis/budget/judge.hpp"
#include "output/text/kernel_tables.hpp"

namespace regblame::output {

struct PageContext {
  std::string project;
  std::string tip;
  const analysis::Config& config;
  BlockSizes block_size;
  std::string from{};             ///< the commit before a range
  std::size_t unmeasured = 0;     ///< units at the tip
  std::string remote{};           ///< its URL
  std::string prefix{};           ///< of the project in its repository
  std::set<std::string> files{};  ///< that the tip itself holds, and so the forge
  Strings ancestry{};             ///< the tip and its ancestors, newest first
  bool has_uncommitted_work = false;
};

std::string history_page(const analysis::KernelLog& log, const PageContext& context);

}  // namespace regblame::output
