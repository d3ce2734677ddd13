#pragma once
// Where a file's loops are, by its text.

#include <optional>
#include <string_view>
#include <vector>

namespace regblame::analysis {

struct SourceLoop {
  std::size_t first_line = 0;  ///< from 1
  std::size_t last_line = 0;
  std::size_t begin = 0;  ///< the offset of its keyword
};

/// In order, so that an inner one follows the one around it. Those inside macros are left out.
std::vector<SourceLoop> loops_in(std::string_view source);

/// Null if the line is in none.
const SourceLoop* innermost_at(const std::vector<SourceLoop>& loops, std::size_t line);

}  // namespace regblame::analysis
