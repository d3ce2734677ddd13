#pragma once
// History on its way out and in.

#include "daemon/query/history.hpp"

namespace regblame::daemon {

/// Of every measurement and listing that could be shared.
std::vector<core::Digest> identities(History& history, const core::Question& question);

/// All that is not among the question's `known`; of one build, if it names one.
core::Export export_history(History& history, const core::Question& question);

/// All of the question's `text` or nothing. Returns how many measurements were new.
std::size_t import_history(History& history, const core::Question& question);

}  // namespace regblame::daemon
