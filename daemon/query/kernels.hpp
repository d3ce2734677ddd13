#pragma once
// The questions about kernels: show, diff, log and blame.

#include "daemon/query/history.hpp"

namespace regblame::daemon {

core::Snapshot show(History& history, const core::Question& question);
core::Comparison diff(History& history, const core::Question& question);
core::KernelLog log(History& history, const core::Question& question);
core::Blame blame(History& history, const core::Question& question);

/// Applies the question's pattern, and counts what is left before it drops the unchanged.
void keep_asked_changes(core::Comparison& comparison, const core::Question& question);

}  // namespace regblame::daemon
