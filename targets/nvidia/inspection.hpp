#pragma once
// Target::inspect() and Target::explain(), which run cuobjdump and nvdisasm.

#include "targets/nvidia/basics.hpp"

namespace regblame::targets::nvidia {

Inspection inspect_file(std::string_view bytes, const std::string& name, const ToolRunner& run);

std::vector<Explanation> explain_code(const Kernels& kernels, std::string_view binary, const ToolRunner& run,
                                      const FileNamer& name_file);

}  // namespace regblame::targets::nvidia
