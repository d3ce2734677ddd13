#pragma once
// Assembly with line information, as the code of its kernels.

#include "model/target.hpp"

namespace regblame::targets::amd {

std::vector<KernelCode> read_instructions(std::string_view text, const UserFile& user_file);

}  // namespace regblame::targets::amd
