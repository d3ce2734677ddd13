#pragma once
// bisect: which increases to go after, and what to say where recompiling cannot settle one.

#include "analysis/hunks/bisection.hpp"
#include "engines/session.hpp"

namespace regblame::engines {

struct SearchRequest {
  std::string pattern;
  Range range;
  Metric metric = metric::registers;
  std::size_t most_compiles = 0;
};

struct SearchResult {
  std::vector<analysis::Bisection> results;
  std::vector<analysis::Finding> left_out;
  std::vector<analysis::NewKernel> added;  ///< only where nothing rose
  std::size_t compiles = 0;
};

/// `blame` is what history says of the request. What the search proves is stored.
SearchResult search_for(Session& session, const SearchRequest& request, analysis::Blame blame);

}  // namespace regblame::engines
