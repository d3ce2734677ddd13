#pragma once
// regblame.lock: kernels that were over a limit when it was accepted. They may stay, but not grow.

#include "analysis/budget/config.hpp"

namespace regblame::analysis {

inline constexpr const char* lock_name = "regblame.lock";
inline constexpr std::size_t largest_lock = std::size_t{64} << 20;

struct Allowance {
  Kernel kernel;  ///< with its signature as its symbol, and the metrics by which it is known again after a rename
  std::map<Limit, Setting> allowed;
  bool against_base = false;  ///< it accepts a loss that no rule may forbid
  std::string base{};         ///< the commit that it was accepted against, if that commit's lock file has its like
};

/// Throws FileError.
std::vector<Allowance> parse_lock(std::string_view text);

/// Sorted, so that the same allowances give the same bytes.
std::string format_lock(const std::vector<Allowance>& allowances);

/// What a pull request itself accepts: `allowances`, less each limit that the base's lock file allows already.
std::vector<Allowance> allowances_added(std::vector<Allowance> allowances, const std::vector<Allowance>& of_base);

/// A kernel with no more than a lock file holds of it.
Kernel as_in_lock(const Kernel& kernel);

}  // namespace regblame::analysis
