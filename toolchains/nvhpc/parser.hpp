#pragma once
// nvfortran, nvc++ and nvc, as their published documentation describes them.

#include "toolchains/command.hpp"

namespace regblame::core {

/// By the program's name. An MPI or Cray wrapper may have another compiler behind it.
bool may_be_nvhpc(std::string_view name);

/// "nvfortran 24.7-0" from the output of --version; empty for another compiler's.
std::string nvhpc_version(std::string_view output);

/// The product is `nothing` unless the command builds for the GPU.
CompileCommand parse_nvhpc(const Strings& arguments, const CommandContext& context);

Strings nvhpc_report_flags(const CompileCommand& command);

/// What a Fortran source, or a C one for nvc++, names.
struct SourceReferences {
  std::string origin;  ///< the file that the first line marker names, if it is preprocessed
  Strings marked;      ///< every file that a line marker names
  Strings included;
  Strings modules;  ///< in lower case, those that it defines itself aside
};
SourceReferences references_in(std::string_view source);

}  // namespace regblame::core
