#pragma once
// Telling the daemon what a build tree holds now, so that it can tell unchanged from removed from never measured.

#include "engines/builds/tree_commands.hpp"
#include "engines/session.hpp"

namespace regblame::engines {

/// Takes a build's name apart: its directory, and its configuration if it has one.
std::pair<fs::path, std::string> tree_of_build(const fs::path& root, const std::string& build);

/// The name that compiles into `output` get: --build, REGBLAME_BUILD, or the tree's.
std::string build_named_for(const Session& session, const fs::path& output);

void send_commands(Session& session, const std::string& build, const fs::path& tree, std::int64_t generated_at,
                   const std::vector<TreeCommand>& commands);

/// Does nothing unless the build that queries will use is a Ninja tree that can be read.
void consult_ninja(Session& session);

}  // namespace regblame::engines
