#pragma once
// Which project a command belongs to, and so which database and which daemon.

#include <string>
#include <vector>

#include "system/files.hpp"

namespace regblame::protocol {

struct Project {
  fs::path root;
  fs::path database;
  bool is_temporary = false;  ///< no shared daemon is started for it

  /// Where recompiles are remembered. It can be deleted.
  fs::path trial_cache() const { return database.string() + ".trials"; }
};

/// The project of a compile that runs in `directory`. Submodules and fetched dependencies belong to the top project.
/// REGBLAME_ROOT and REGBLAME_DB override what is found.
Project project_of_compile(const fs::path& directory, const std::vector<std::string>& arguments);

/// The project that a person in `directory` means.
Project project_around(const fs::path& directory);

}  // namespace regblame::protocol
