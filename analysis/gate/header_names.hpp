#pragma once
// The headers that a source names. A file that comes or goes can change a compile that does not read it, by hiding a
// header of its name or by answering a __has_include, and no list of a compile's inputs shows that.

#include <set>

#include "model/text.hpp"

namespace regblame::analysis {

/// File names, with no directory.
struct HeaderNames {
  std::set<std::string> included;
  std::set<std::string> probed;
};

/// It may take in more than the preprocessor would.
void add_header_names(HeaderNames& names, std::string_view source);

}  // namespace regblame::analysis
