#pragma once
// Measures the commits of a range that nobody built.

#include "replay/session.hpp"

namespace regblame::replay {

struct Skipped {
  std::string commit;
  std::string source;
  std::string reason;
};

struct Tally {
  std::size_t commits = 0;
  std::size_t compiles = 0;
  std::size_t measured = 0;
  std::size_t spared = 0;  ///< states that are of no interest for the kernels that were asked for
  std::vector<Skipped> skipped;
};

/// With today's recorded compiles, `jobs` at once. With a pattern, only what shows the history of such kernels.
Tally backfill_by_replay(Session& session, const Range& range, const std::string& pattern, std::size_t jobs);

/// With the user's own build.
Tally backfill_by_command(Session& session, const Range& range, const std::string& command);

}  // namespace regblame::replay
