#pragma once
// Whether one series of times is shorter than another, by more than their spread.

#include <vector>

namespace regblame::analysis {

/// Nanoseconds, one for each run. Never empty.
using Times = std::vector<double>;

double median_of(Times times);
/// From the least to the greatest.
double spread_of(const Times& times);

/// The share of its time that `after` saves; negative where it takes longer.
double saving(const Times& before, const Times& after);

/// The medians differ by more than either spread, and by 1% at least.
bool is_gain(const Times& before, const Times& after);

}  // namespace regblame::analysis
