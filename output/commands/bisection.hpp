#pragma once
// What bisect found: the commit, the lines, and the compiles that prove it.

#include "analysis/hunks/bisection.hpp"
#include "analysis/occupancy.hpp"
#include "output/format/json.hpp"
#include "output/format/table.hpp"

namespace regblame::output {

Json json_of_bisection(const analysis::Bisection& result, const analysis::BlockSize& block);
Table csv_of_bisections(const std::vector<analysis::Bisection>& results);
void print_bisection(const analysis::Bisection& result, const std::string& name, const analysis::BlockSize& block,
                     Format format);

}  // namespace regblame::output
