#pragma once
// Every toolchain, and what is asked of all of them at once.

#include "toolchains/toolchain.hpp"

namespace regblame::toolchains {

std::span<const Toolchain* const> all_toolchains();

/// By the name that a recipe or a plan stores. Throws if there is none.
const Toolchain& toolchain_named(std::string_view name);

/// By a program's name alone; null for a wrapper, and for any other program.
const Toolchain* owner_of(std::string_view program);

/// The only variables that are stored with a compile. The rest may hold secrets.
const Strings& shaping_variables();

/// That of a recorded version, such as "nvcc 13.0.88". The first, if the version names none.
const Toolchain& toolchain_with_version(std::string_view version);

/// A file's text, less what differs each time that a compiler writes it.
std::string lasting_content(std::string_view path, std::string text);

}  // namespace regblame::toolchains
