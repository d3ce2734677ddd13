#pragma once
// From the words of a command to its toolchain, through caches and wrappers.

#include "toolchains/toolchain.hpp"

namespace regblame::toolchains {

struct Recognised {
  const Toolchain* toolchain = nullptr;
  Unwrapped compiler;
  CompileCommand command;
};

/// A cache, or regblame's own launcher.
bool is_launcher(std::string_view program);

/// Whether its name is that of a toolchain's compiler, or of a script that may have one behind it.
bool may_be_compiler(std::string_view program);

/// `words` begin with the program. Nothing unless it is a toolchain's.
/// A program is run, with --version, only if it has a wrapper's name or is given device code.
std::optional<Recognised> recognise(const Strings& words, const CommandContext& context, const Machine& machine);

/// As measurements name it.
std::string version_of(const Toolchain& toolchain, const std::string& compiler, const Machine& machine);

/// Null if it is no toolchain's.
const Toolchain* toolchain_behind(const std::string& program, const Machine& machine);

/// Runs programs itself, in this process's environment.
Machine local_machine(const fs::path& directory);

}  // namespace regblame::toolchains
