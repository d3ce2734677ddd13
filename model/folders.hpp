#pragma once
// Paths that mean the same on every machine.

#include "model/text.hpp"

namespace regblame::inline model {

/// Folders whose paths differ from one machine or checkout to the next.
struct Folders {
  std::string root;
  std::string build_tree;
  std::string toolkit;
  bool operator==(const Folders&) const = default;
};

/// Whether a folder holds headers of the toolkit, or of the C and C++ libraries. Those are never read: the toolchain
/// stands for them. A library that merely lies beside them is an input like any other.
bool is_system_folder(const std::string& folder, const Folders& folders, bool toolkit_is_conda);

/// Flags as they are compared and shared: with no absolute path in them.
Strings portable_flags(const Strings& flags, const Folders& folders);

/// An absolute path as "<outside>/" and its last two parts; any other as it is.
std::string portable_path(const std::string& path);

/// Replaces a folder at the start of any path in `text`.
std::string replace_folder(std::string_view text, std::string_view folder, std::string_view replacement);

}  // namespace regblame::inline model
