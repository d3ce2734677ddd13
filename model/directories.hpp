#pragma once
// Paths that mean the same on every machine.

#include "model/text.hpp"

namespace regblame::inline model {

/// Directories whose paths differ from one machine or checkout to the next.
struct Directories {
  std::string root;
  std::string build_tree;
  std::string toolkit;
  bool operator==(const Directories&) const = default;
};

/// Whether a directory holds headers of the toolkit, or of the C and C++ libraries. Those are never read: the toolchain
/// is recorded in their place. A library that merely lies beside them is an input like any other.
bool is_system_directory(const std::string& directory, const Directories& directories, bool toolkit_is_conda);

/// Flags as they are compared and shared: with no absolute path in them.
Strings portable_flags(const Strings& flags, const Directories& directories);

/// An absolute path as "<outside>/" and its last two parts; any other as it is.
std::string portable_path(const std::string& path);

/// Replaces a directory at the start of any path in `text`.
std::string replace_directory(std::string_view text, std::string_view directory, std::string_view replacement);

}  // namespace regblame::model
