#pragma once
// What every file of this target uses.

#include "core/target.hpp"

namespace regblame::targets::amd {

using namespace core;

const Target& target();

}  // namespace regblame::targets::amd
