#pragma once
// What history needs to know of compilers' flags.

#include "model/text.hpp"

namespace regblame::toolchains {

/// One spelling for an option that has several; any other word as it is.
std::string_view canonical_option(std::string_view name);

/// Whether a flag only chooses architectures, and `arch` is not among them.
bool is_for_other_architecture(const std::string& flag, const std::string& arch);

/// Whether device code is built for a debugger, which changes every metric.
bool is_debug_build(const Strings& flags);

}  // namespace regblame::toolchains
