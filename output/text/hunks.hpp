#pragma once
// The lines behind an increase, as bisect and blame show them.

#include "analysis/history/proven.hpp"
#include "output/format/format.hpp"
#include "output/format/json.hpp"

namespace regblame::output {

/// Each with its changed words marked, and in one line what they need to compile.
void print_hunks(const analysis::HunkResult& lines, Format format);

/// "a.cu:12, b.h:3 and 4 more"
std::string places_of(const std::vector<analysis::Hunk>& hunks);

/// "lib moved from 1a2b3c4 to 5d6e7f8; there, commit ..."
std::string sentence_on(const analysis::Upstream& upstream);

/// "bisect found a.cu:12"; empty if it found only the commit.
std::string sentence_on(const analysis::Proven& proven);

/// At most two reasons, or what the counts say where there is none.
Strings sentences_on(const analysis::Why& why);
void print_why(const analysis::Why& why, Format format);
Json json_of_why(const analysis::Why& why);

/// Its lines, each after its "+" or "-". Of a long one only those that count, with "..." for the others.
Strings lines_to_show(const analysis::Hunk& hunk);

Json json_of_hunks(const std::vector<analysis::Hunk>& hunks);
Json json_of_upstream(const std::optional<analysis::Upstream>& upstream);
Json json_of_proven(const analysis::Proven& proven);

}  // namespace regblame::output
