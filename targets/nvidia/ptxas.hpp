#pragma once
// The metrics in what ptxas and nvlink print, from CUDA 2 to 13.

#include "targets/nvidia/basics.hpp"

namespace regblame::targets::nvidia {

/// `separate_functions`: the code is relocatable or built with -G, so a function's block says nothing about its caller.
Report parse_report(std::string_view text, bool separate_functions = false);

/// The same for a person's excerpt, in which metrics may have lost their kernel's name. Each kernel's `in_source.line`
/// is where it begins, from 1.
struct Excerpt {
  Report report;
  std::map<std::int64_t, std::int64_t> owners;  ///< for each line that was used, its kernel's line, or 0 for none
};
Excerpt parse_excerpt(const Strings& lines);

/// The kernel as it will run: registers, stack and shared memory from the link, spills from the compile.
Kernel linked_kernel(const Kernel& link, const Kernel* compile, const std::string& arch);

/// Charges a kernel with the spills of the functions that it may call: those whose frames fit in the stack that it
/// needs beyond its own. The compiler prints no call graph, so this can charge too much, but never too little.
void charge_callees(Kernel& kernel, const std::vector<DeviceFunction>& functions);

/// Every kernel of a log, with a link's metrics in the place of its compile's.
Kernels final_kernels(const Report& report);

}  // namespace regblame::targets::nvidia
