#pragma once
// Finds the cubins in an object, an archive, a program or a fatbin, and unpacks those that are compressed.

#include "targets/nvidia/basics.hpp"

namespace regblame::targets::nvidia {

inline constexpr std::string_view fatbin_magic = "\x50\xED\x55\xBA";

struct Cubin {
  std::string arch;
  /// Only a fatbin tells sm_90a from sm_90. A cubin that stands alone has just the number.
  bool has_exact_arch = false;
  std::string bytes;

  bool is_for(std::string_view wanted) const;
};

/// One at a time, since a library's may unpack to gigabytes.
void for_each_cubin(std::string_view binary, const std::function<void(const Cubin&)>& visit);

/// Empty unless the file is a lone cubin.
std::string cubin_architecture(std::string_view file);

}  // namespace regblame::targets::nvidia
