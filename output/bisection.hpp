#pragma once
// What bisect found: the commit, the lines, and the compiles that prove it.

#include "core/occupancy.hpp"
#include "output/json.hpp"
#include "output/table.hpp"
#include "replay/bisect.hpp"

namespace regblame::cli {

Json json_of_bisection(const replay::Bisection& result, const core::BlockSize& block);
Table csv_of_bisections(const std::vector<replay::Bisection>& results);
void print_bisection(const replay::Bisection& result, const core::BlockSize& block, Format format);

}  // namespace regblame::cli
