#pragma once
// Measurements that nothing can reach any more.

#include "daemon/query/history.hpp"

namespace regblame::daemon {

/// Keeps what is recent, and what matches a working tree or any commit that a ref, a reflog or a worktree's HEAD can
/// reach. Keeps too what cannot be judged from here, and what alone shows the flags of a state that is reached.
/// Returns how many others there are, and drops them unless the question is a dry run.
std::size_t collect_garbage(History& history, const core::Question& question);

}  // namespace regblame::daemon
