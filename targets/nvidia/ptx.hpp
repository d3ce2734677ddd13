#pragma once
// PTX with line information, as the code of its kernels.

#include "model/target.hpp"

namespace regblame::targets::nvidia {

std::vector<KernelCode> read_ptx(std::string_view text, const UserFile& user_file);

}  // namespace regblame::targets::nvidia
