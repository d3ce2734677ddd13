#pragma once
// A change held against its base.

#include "daemon/query/history.hpp"

namespace regblame::daemon {

/// From the question's `from` to its `to`, each side on figures that stand for it.
core::Comparison against_base(History& history, const core::Question& question);

}  // namespace regblame::daemon
