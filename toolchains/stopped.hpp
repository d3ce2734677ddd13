#pragma once
// Tells a compile that was stopped from outside, as when memory runs out, from one that failed on its source.

#include <string_view>

namespace regblame::toolchains {

/// Of a compile that failed. A stage that crashed is not stopped: it would crash on that source again.
bool was_stopped(int status, std::string_view output);

/// Whether a failure was for want of disk space or memory, and so says nothing of the source.
bool lacked_space_or_memory(std::string_view output);

}  // namespace regblame::toolchains
