#pragma once
// The lines behind an increase, as bisect and blame show them.

#include "core/history/proven.hpp"
#include "output/format.hpp"
#include "output/json.hpp"

namespace regblame::output {

/// Each with its changed words marked, and in one line what they need to compile.
void print_hunks(const core::HunkResult& lines, Format format);

/// "a.cu:12, b.h:3 and 4 more"
std::string places_of(const std::vector<core::Hunk>& hunks);

/// "lib moved from 1a2b3c4 to 5d6e7f8; there, commit ..."
std::string sentence_on(const core::Upstream& upstream);

/// "bisect found a.cu:12"; empty if it found only the commit.
std::string sentence_on(const core::Proven& proven);

Json json_of_hunks(const std::vector<core::Hunk>& hunks);
Json json_of_upstream(const std::optional<core::Upstream>& upstream);
Json json_of_proven(const core::Proven& proven);

}  // namespace regblame::output
