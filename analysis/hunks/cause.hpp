#pragma once
// What is shown as the cause, among edits that compile only together.

#include "analysis/hunks/hunk_search.hpp"

namespace regblame::analysis {

/// `cause` without host code, and with those of `all` that must not be folded away: the other places of a repeated
/// edit, the lines that its own took the place of, and the lines to which the new instructions belong.
Selection whole_cause(const Patch& patch, const HunkQuestion& question, Selection cause, const Selection& all);

/// Empty for a hunk that is short enough to read.
std::vector<std::size_t> key_lines_of(const Hunk& hunk, const std::map<SourceLine, std::int64_t>& gains);

}  // namespace regblame::analysis
