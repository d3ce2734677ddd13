#pragma once
// Measures the commits of a range that nobody built.

#include "engines/session.hpp"

namespace regblame::engines {

struct Skipped {
  std::string commit;
  std::string source;
  std::string reason;
};

struct Tally {
  std::size_t commits = 0;
  std::size_t compiles = 0;
  std::size_t measured = 0;
  std::size_t spared = 0;  ///< revisions that are of no interest for the kernels that were asked for
  std::vector<Skipped> skipped;
  MetricValue estimated_seconds;               ///< by how long each unit took in the build
  std::map<std::string, std::size_t> planned;  ///< compiles by source
};

struct BackfillRequest {
  Range range;
  std::string pattern;  ///< only what shows the history of such kernels
  std::size_t jobs = 0;
  std::size_t shard = 0;  ///< from 0
  std::size_t shards = 1;
  bool is_dry_run = false;  ///< `compiles` is then how many there would be
};

/// With today's recorded compiles. It goes from the newest commit to the oldest.
Tally backfill_by_replay(Session& session, const BackfillRequest& request);

/// "about 12 min"
std::string estimate_text(std::int64_t seconds);

}  // namespace regblame::engines
