#pragma once
// nvfortran lists no inputs, so they are read from the text: include lines, line markers and used modules.

#include "toolchains/toolchain.hpp"

namespace regblame::toolchains::nvhpc {

/// What a Fortran source, or a C one for nvc++, names.
struct SourceReferences {
  std::string origin;  ///< the file that the first line marker names, if it is preprocessed
  Strings marked;      ///< every file that a line marker names
  Strings included;
  Strings modules;  ///< that it uses and does not define, in lower case; a submodule is ANCESTOR-NAME
  Strings defined;
};
SourceReferences references_in(std::string_view source);

/// A module counts through its source. Where that is not found, is newer, or hangs on flags that are not known, it
/// counts through its .mod file.
SourceInputs follow_references(const CompileCommand& command, const std::string& source, const Search& search);

/// The first three lines of a .mod file are its version and name, its source, and the time. Nothing for other text.
std::optional<std::string> without_date(std::string_view module_file);

}  // namespace regblame::toolchains::nvhpc
