#pragma once
// The one list of the suffixes of code. It is all in this header, since the launcher links nothing else of the model.

#include <strings.h>

#include <string_view>

namespace regblame::inline model {

enum class CodeKind {
  none,
  gpu_source,  ///< only a GPU compiler takes it
  host_source,
  header,
  fragment,  ///< sources include it, but so may a build: make.inc holds the flags of many a Fortran project
};

struct CodeSuffix {
  std::string_view suffix;
  CodeKind kind = CodeKind::none;
  bool is_fortran = false;
};

inline constexpr CodeSuffix code_suffixes[] = {
    {".cu", CodeKind::gpu_source},
    {".hip", CodeKind::gpu_source},
    {".cuf", CodeKind::gpu_source, true},
    {".c", CodeKind::host_source},
    {".cc", CodeKind::host_source},
    {".cpp", CodeKind::host_source},
    {".cxx", CodeKind::host_source},
    {".f", CodeKind::host_source, true},
    {".for", CodeKind::host_source, true},
    {".ftn", CodeKind::host_source, true},
    {".fpp", CodeKind::host_source, true},
    {".f90", CodeKind::host_source, true},
    {".f95", CodeKind::host_source, true},
    {".f03", CodeKind::host_source, true},
    {".f08", CodeKind::host_source, true},
    {".h", CodeKind::header},
    {".cuh", CodeKind::header},
    {".hpp", CodeKind::header},
    {".hh", CodeKind::header},
    {".hxx", CodeKind::header},
    {".inl", CodeKind::header},
    {".ipp", CodeKind::header},
    {".tpp", CodeKind::header},
    {".tcc", CodeKind::header},
    {".inc", CodeKind::fragment},
    {".def", CodeKind::fragment},
};

/// In any letter case. Its kind is `none` if the path has none of them.
inline CodeSuffix code_suffix_of(std::string_view path) {
  const std::size_t dot = path.rfind('.');
  if (dot == std::string_view::npos) return {.suffix = ""};
  const std::string_view suffix = path.substr(dot);
  for (const CodeSuffix& row : code_suffixes) {
    if (suffix.size() == row.suffix.size() && ::strncasecmp(suffix.data(), row.suffix.data(), suffix.size()) == 0)
      return row;
  }
  return {.suffix = ""};
}

inline bool is_gpu_source(std::string_view path) {
  return code_suffix_of(path).kind == CodeKind::gpu_source;
}

/// It may be built for the host and run, as a generator of headers is.
inline bool is_host_source(std::string_view path) {
  return code_suffix_of(path).kind == CodeKind::host_source;
}

inline bool is_source(std::string_view path) {
  return is_gpu_source(path) || is_host_source(path);
}

/// A source or a header, and so taken to hold no flag.
inline bool is_code(std::string_view path) {
  return is_source(path) || code_suffix_of(path).kind == CodeKind::header;
}

inline bool may_be_compiled_or_included(std::string_view path) {
  return code_suffix_of(path).kind != CodeKind::none;
}

}  // namespace regblame::model
