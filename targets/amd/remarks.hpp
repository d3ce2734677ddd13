#pragma once
// Logs of -Rpass-analysis=kernel-resource-usage. They name no architecture.

#include "targets/amd/basics.hpp"

namespace regblame::targets::amd {

Inspection parse_remarks(std::string_view text);

}  // namespace regblame::targets::amd
