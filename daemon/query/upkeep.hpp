#pragma once
// What build systems and logs add to history, and what there is to say about the database itself.

#include "daemon/query/history.hpp"

namespace regblame::daemon {

core::Overview overview(History& history, const core::Question& question);

/// Notes which objects a build has under today's build files. Returns the build's name.
std::string list_objects(History& history, const core::Question& question);

/// For a checkout in which the whole build has just run from clean: notes that it has what was compiled there, and
/// nothing else. Returns the build's name, or nothing if it compiled nothing.
std::string list_built(History& history, const core::Question& question);

/// Stores the records of a log as they come.
std::size_t add_logged(History& history, const core::Question& question);

}  // namespace regblame::daemon
