#include "toolchains/registry.hpp"

#include <algorithm>
#include <set>
#include <stdexcept>

#include "toolchains/clang/toolchain.hpp"
#include "toolchains/directives/toolchain.hpp"
#include "toolchains/hip/toolchain.hpp"
#include "toolchains/nvcc/toolchain.hpp"
#include "toolchains/nvhpc/toolchain.hpp"

namespace regblame::toolchains {

std::span<const Toolchain* const> all_toolchains() {
  // Version 1 of a recipe has a row's number for its name, so new rows go at the end.
  static const Toolchain* const registry[] = {
      &nvcc::toolchain(), &nvhpc::toolchain(), &clang::toolchain(), &hip::toolchain(), &directives::toolchain(),
  };
  return registry;
}

const Toolchain& toolchain_named(std::string_view name) {
  std::size_t row = 0;
  for (const Toolchain* toolchain : all_toolchains()) {
    if (name == toolchain->traits().name || name == std::to_string(row)) return *toolchain;
    ++row;
  }
  throw std::runtime_error("this regblame knows no compiler named '" + std::string(name) + "'; upgrade it");
}

const Toolchain* owner_of(std::string_view program) {
  for (const Toolchain* toolchain : all_toolchains()) {
    if (toolchain->owns(file_name(program))) return toolchain;
  }
  return nullptr;
}

const Toolchain& toolchain_with_version(std::string_view version) {
  const Toolchain* const owner = owner_of(version.substr(0, version.find(' ')));
  return owner != nullptr ? *owner : *all_toolchains().front();
}

const Strings& shaping_variables() {
  static const Strings all = [] {
    // Those of C compilers, of conda, and of the wrappers of MPI and Cray.
    Strings names{"PATH",
                  "CPATH",
                  "CPLUS_INCLUDE_PATH",
                  "C_INCLUDE_PATH",
                  "LD_LIBRARY_PATH",
                  "CONDA_PREFIX",
                  "CONDA_BUILD_SYSROOT",
                  "OMPI_FC",
                  "OMPI_CXX",
                  "OMPI_CC",
                  "MPICH_FC",
                  "MPICH_CXX",
                  "MPICH_CC",
                  "PE_ENV"};
    for (const Toolchain* toolchain : all_toolchains()) append(names, toolchain->traits().variables);
    return names;
  }();
  return all;
}

std::string lasting_content(std::string_view path, std::string text) {
  for (const Toolchain* toolchain : all_toolchains()) {
    if (auto lasting = toolchain->lasting_content(path, text)) return std::move(*lasting);
  }
  return text;
}

Strings flags_of_unit(const CompileCommand& command, const SourceInputs& inputs) {
  Strings flags = command.flags;
  append(flags, inputs.flags);
  const std::set<std::string> others(inputs.flags_of_prerequisites.begin(), inputs.flags_of_prerequisites.end());
  flags.insert(flags.end(), others.begin(), others.end());
  return flags;
}

CompileCommand meaning_of(const Toolchain& toolchain, Strings flags, const std::string& source) {
  return toolchain.parse(toolchain.arguments_for({.flags = std::move(flags), .sources = {source}}), plain_context());
}

}  // namespace regblame::toolchains
