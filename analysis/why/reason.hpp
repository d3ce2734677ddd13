#pragma once
// Why a change costs, as it is shown and stored.

#include <string>
#include <vector>

#include "model/metrics.hpp"

namespace regblame::analysis {

struct Reason {
  std::string kind;  ///< such as "fp64" or "unrolling"
  std::int64_t before = 0;
  std::int64_t after = 0;
  std::string text;
};

struct Why {
  std::vector<Reason> reasons{};  ///< strongest first
  std::string otherwise{};        ///< what the counts say where they give no reason

  bool is_known() const { return !reasons.empty() || !otherwise.empty(); }
};

}  // namespace regblame::analysis
