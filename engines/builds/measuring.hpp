#pragma once
// Measures groups of a configured tree: from the record where their keys are on it, and else by compiling them.

#include "engines/builds/group_keys.hpp"

namespace regblame::engines {

/// What is wanted of one tree.
struct Measuring {
  const GroupKeys* keys = nullptr;
  std::vector<KeyedGroup> groups{};

  // What came of it.
  std::vector<Record> records{};
  std::vector<Unknown> failures{};
};

/// In parallel, with progress. Returns the number of compiles.
std::size_t measure_groups(Session& session, const std::vector<Measuring*>& trees, std::size_t jobs);

Manifest manifest_of(const Measuring& measured);

/// Runs the user's command, and returns the tree that it leaves. Throws BuildFailure.
std::unique_ptr<ConfiguredTree> configure(const ScratchBuild& build, const std::string& command);

}  // namespace regblame::engines
