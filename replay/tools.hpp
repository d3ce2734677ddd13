#pragma once
// The vendors' tools, such as disassemblers.

#include "model/target.hpp"
#include "system/files.hpp"

namespace regblame::replay {

/// Beside that compiler, if one is given; else on PATH; else beside a compiler that is on PATH.
std::optional<fs::path> find_tool(const std::string& name, const fs::path& compiler = {});

ToolRunner tool_runner(const fs::path& compiler = {});

}  // namespace regblame::replay
