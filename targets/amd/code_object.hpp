#pragma once
// The metrics in the metadata of code objects, wherever a compiler has put those.

#include "targets/amd/basics.hpp"

namespace regblame::targets::amd {

/// Of a code object, a bundle of them, or a host object, program or archive that holds bundles. Nothing for any other
/// file. Throws if what it finds is damaged.
std::optional<Kernels> kernels_in_binary(std::string_view bytes);

/// Whether an object holds bitcode, which gets its metrics at the device link.
bool holds_bitcode(std::string_view object);

}  // namespace regblame::targets::amd
