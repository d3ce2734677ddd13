#pragma once
// Compares a kernel's code before and after a change. It states only what it counted.

#include <functional>

#include "analysis/why/reason.hpp"
#include "analysis/why/unrolling.hpp"

namespace regblame::analysis {

struct CodeChange {
  CodeVersion before;
  CodeVersion after;
  /// The number under which a line of the newer version is shown; by default its own.
  std::function<SourceLine(const SourceLine&)> shown_as = [](const SourceLine& line) { return line; };
};

/// `may_be_noise`: a few registers came with a change to the source.
Why why_of(const CodeChange& change, bool may_be_noise);

/// For each line of the newer version that has more instructions than it had, how many more.
std::map<SourceLine, std::int64_t> gains_by_line(const CodeChange& change);

}  // namespace regblame::analysis
