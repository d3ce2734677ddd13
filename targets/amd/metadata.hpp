#pragma once
// A kernel's entry in the metadata of a code object or of its assembly.

#include <nlohmann/json_fwd.hpp>

#include "model/kernel.hpp"

namespace regblame::targets::amd {

/// Throws the library's exception for an entry with no name.
Kernel kernel_of_entry(const nlohmann::json& entry, const std::string& arch);

/// "gfx90a:xnack-" from "amdgcn-amd-amdhsa--gfx90a:xnack-".
std::string arch_in(std::string_view target_id);

}  // namespace regblame::targets::amd
