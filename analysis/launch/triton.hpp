#pragma once
// The JSON file beside a kernel's binary in Triton's cache.

#include <optional>
#include <string_view>

#include "model/kernel.hpp"

namespace regblame::analysis {

/// Its shared memory is dynamic, so the binary does not tell of it. Nothing for any other text.
std::optional<LaunchShape> launch_in_metadata(std::string_view text);

}  // namespace regblame::analysis
