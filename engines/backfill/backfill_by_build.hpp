#pragma once
// Backfill with the user's own command, in a clean checkout of each commit. Both go from the newest to the oldest.

#include "engines/backfill/backfiller.hpp"

namespace regblame::engines {

/// Builds each commit whose clean build is not on record. The tally's `compiles` counts builds.
Tally backfill_by_building(Session& session, const BackfillRequest& request, const std::string& command);

/// Configures each commit, and compiles the units whose keys are not on record.
Tally backfill_by_configuring(Session& session, const BackfillRequest& request, const std::string& command);

}  // namespace regblame::engines
