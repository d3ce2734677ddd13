#pragma once
// What recompiling needs from history, and what it gives back.

#include "daemon/query/history.hpp"

namespace regblame::daemon {

/// The units that this user built on this machine, each as it was built for `to` if it was, else as it was last.
/// With a pattern, only those that ever held such a kernel.
std::vector<core::ReplayableUnit> replayable(History& history, const core::Question& question);

core::Gaps gaps(History& history, const core::Question& question);

/// Stores backfill's records. Each one's `head` is its commit, from whose tree the digests are taken.
std::size_t add_replayed(History& history, const core::Question& question);

}  // namespace regblame::daemon
