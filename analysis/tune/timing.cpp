#include "analysis/tune/timing.hpp"

#include <algorithm>

namespace regblame::analysis {

double median_of(Times times) {
  std::ranges::sort(times);
  return (times[times.size() / 2] + times[(times.size() - 1) / 2]) / 2;
}

double spread_of(const Times& times) {
  return std::ranges::max(times) - std::ranges::min(times);
}

double saving(const Times& before, const Times& after) {
  return median_of(before) > 0 ? 1 - median_of(after) / median_of(before) : 0;
}

bool is_gain(const Times& before, const Times& after) {
  constexpr double least_saving = 0.01;
  return saving(before, after) >= least_saving &&
         median_of(before) - median_of(after) > std::max(spread_of(before), spread_of(after));
}

}  // namespace regblame::analysis
