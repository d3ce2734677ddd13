#pragma once
// What bisect found: the commit, the lines, and the compiles that prove it.

#include "core/bisect/bisection.hpp"
#include "core/occupancy.hpp"
#include "output/json.hpp"
#include "output/table.hpp"

namespace regblame::output {

Json json_of_bisection(const core::Bisection& result, const core::BlockSize& block);
Table csv_of_bisections(const std::vector<core::Bisection>& results);
void print_bisection(const core::Bisection& result, const std::string& name, const core::BlockSize& block,
                     Format format);

}  // namespace regblame::output
