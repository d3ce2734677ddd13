#include "model/file_kinds.hpp"

#include <algorithm>

namespace regblame::inline model {
namespace {

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> choices) {
  return std::ranges::find(choices, word) != choices.end();
}

bool is_document(std::string_view path) {
  const std::string suffix = lowercase(extension(path));
  if (is_one_of(suffix, {".md", ".markdown", ".rst", ".adoc", ".dox", ".tex", ".bib", ".pdf", ".png", ".jpg", ".jpeg",
                         ".gif", ".svg"})) {
    return true;
  }
  if (!suffix.empty() && suffix != ".txt") return false;
  if (suffix == ".txt" && (path.starts_with("doc/") || path.starts_with("docs/"))) return true;
  const std::string_view name = file_name(path);
  return is_one_of(lowercase(name.substr(0, name.size() - suffix.size())),
                   {"readme", "license", "licence", "copying", "notice", "authors", "news", "changes", "changelog",
                    "contributing", "todo"});
}

}  // namespace

bool is_build_file(std::string_view path) {
  const std::string_view name = file_name(path);
  return name == "CMakeLists.txt" || name == "CMakePresets.json" || name == "meson.build" || name == "setup.py" ||
         name == "makefile" || name == "GNUmakefile" || name.starts_with("Makefile") || name.ends_with(".cmake") ||
         name.ends_with(".mk") || name.ends_with(".ninja");
}

bool is_extra_build_file(const std::string& path, const Strings& globs) {
  return !globs.empty() && !is_build_file(path) && !is_missing_submodule(path) &&
         std::ranges::any_of(globs, [&](const std::string& glob) { return path_matches(glob, path); });
}

bool is_shell_script(std::string_view path) {
  return path.ends_with(".sh") || path.ends_with(".bash");
}

bool is_script(std::string_view path) {
  return is_build_file(path) || is_shell_script(path) || path.ends_with(".py") || path.ends_with(".in");
}

bool may_hold_flags(std::string_view path) {
  if (is_build_file(path)) return true;
  if (is_code(path) || is_document(path) || is_missing_submodule(path)) return false;
  return !is_one_of(file_name(path), {"regblame.toml", "regblame.lock", ".gitignore", ".clang-format", ".clang-tidy"});
}

std::vector<std::string_view> effective_lines(std::string_view script) {
  std::vector<std::string_view> lines;
  for (const std::string_view whole : lines_of(script)) {
    const std::string_view line = trim(whole);
    // A template's "#define" and "#cmakedefine" are no comments.
    const Strings directive = line.starts_with('#') ? split(line.substr(1, 24), " \t") : Strings{};
    const bool defines = !directive.empty() && contains(directive[0], "define");
    if (!line.empty() && (!line.starts_with('#') || defines)) lines.push_back(line);
  }
  return lines;
}

}  // namespace regblame::model
