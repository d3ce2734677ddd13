#pragma once
// What a unit's own source says of its kernels: where each is defined, and how it is launched. Nothing is guessed: one
// use of a kernel that cannot be worked out leaves its launches unknown.

#include "analysis/launch/preprocessor.hpp"
#include "model/kernel.hpp"

namespace regblame::analysis {

/// By symbol. `kernels` are all those of the unit.
std::map<std::string, InSource> read_sources(const UnitSources& unit, const Kernels& kernels);

}  // namespace regblame::analysis
