#pragma once
// What diff, compare and try --compiler found, in each format.

#include "output/format/format.hpp"
#include "output/format/json.hpp"
#include "output/text/kernel_tables.hpp"

namespace regblame::output {

struct ComparedSides {
  std::string heading;
  std::string before;  ///< "in 3f9c2e1"
  std::string after;
  bool is_grouped = true;
  bool is_of_one_revision = false;  ///< the flags and versions that differ are then said once, and not in each row
};

/// Not for JSON.
void print_comparison(analysis::Comparison comparison, const ComparedSides& sides, Format format,
                      const BlockSizes& block_size);
/// "changes" and "unmeasured".
Json json_of_comparison(const analysis::Comparison& comparison, const BlockSizes& block_size);
/// For --exit-code.
Exit status_of(const analysis::Comparison& comparison);

}  // namespace regblame::output
