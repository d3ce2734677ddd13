#pragma once
// What a file of the project can do to a compile, judged by its name.

#include "model/suffixes.hpp"
#include "model/text.hpp"

namespace regblame::inline model {

/// Whether it is a build system's own file, whatever regblame.toml says.
bool is_build_file(std::string_view path);

/// Whether it is one by regblame.toml's globs alone.
bool is_extra_build_file(const std::string& path, const Strings& globs);

bool is_shell_script(std::string_view path);

/// A build file, a shell or Python script, or a template.
bool is_script(std::string_view path);

/// All but documents and code. Any script, template, workflow or data file may hold a flag.
bool may_hold_flags(std::string_view path);

/// Among a tree's files, "DIRECTORY/" is a submodule whose files cannot be had here.
inline bool is_missing_submodule(std::string_view path) {
  return path.ends_with('/');
}

/// The lines of a script or build file that are neither blank nor a comment, trimmed.
std::vector<std::string_view> effective_lines(std::string_view script);

}  // namespace regblame::model
