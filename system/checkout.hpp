#pragma once
// Finding git checkouts and build trees from the files on disk. It runs before every compile, so it starts no process.

#include <optional>

#include "system/files.hpp"

namespace regblame::system {

struct Checkout {
  fs::path root;
  fs::path git_directory;     ///< HEAD and the index
  fs::path common_directory;  ///< what linked worktrees share
};

/// The checkout whose top is exactly `directory`.
std::optional<Checkout> checkout_at(const fs::path& directory);

/// The nearest checkout that holds `directory`.
std::optional<Checkout> checkout_around(const fs::path& directory);

/// Whether `inner` is listed as a submodule of `outer`.
bool is_submodule(const Checkout& inner, const Checkout& outer);

/// Whether a file lies in that checkout, and not in a Python or conda environment that is installed there.
bool belongs_to_checkout(const fs::path& file, const fs::path& root);

/// The outermost ancestor of `directory` that holds CMakeCache.txt, build.ninja or meson-info.
/// The search does not go above `root`.
std::optional<fs::path> build_tree_around(const fs::path& directory, const fs::path& root = {});

/// The name of the build that an output belongs to, and its tree if it has one.
std::pair<std::string, std::string> build_of(const fs::path& output, const fs::path& root);

/// The value of an entry in a build tree's CMakeCache.txt; empty if there is none.
std::string cmake_cache_entry(const fs::path& build_tree, const std::string& name);

}  // namespace regblame::system
