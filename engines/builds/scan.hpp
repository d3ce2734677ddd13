#pragma once
// Measures a build tree that has no launcher, by running its compiles through one with their outputs elsewhere.

#include "engines/builds/tree_commands.hpp"

namespace regblame::engines {

struct ScanFailure {
  std::string what;
  std::string reason;
};

struct ScanRequest {
  fs::path tree;
  fs::path root;
  std::string build;  ///< empty: as the launcher would name it
  std::size_t jobs = 0;
  std::function<void(std::size_t done, std::size_t total, const std::string& what)> progress;
};

/// The default target's compiles, then its device links. Nothing in the tree is written.
std::vector<ScanFailure> scan_tree(const std::vector<TreeCommand>& commands, const ScanRequest& request);

}  // namespace regblame::engines
