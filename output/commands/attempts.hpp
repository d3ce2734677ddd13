#pragma once
// What diff --trials found.

#include "output/text/kernel_tables.hpp"

namespace regblame::output {

/// A kernel that no trial changed is listed only `with_unchanged`.
void print_attempts(const analysis::Attempts& found, const std::string& base, Format format,
                    const BlockSizes& block_size, bool with_unchanged);

}  // namespace regblame::output
