#pragma once
// The nvcc options that take a value, or that mean something to regblame. Any other is kept as a flag.

#include <span>
#include <string_view>

namespace regblame::toolchains::nvcc {

/// How a value attaches. Every value can follow "=" or be the next word.
enum class Value { none, separate, joined_too };

enum class Role {
  flag,        ///< shapes the device code
  path_flag,   ///< the same, and its value is a list of paths
  ignored,     ///< diagnostics, temporary files, the host link
  no_product,  ///< nothing is compiled
  special,     ///< read by name
};

struct NvccOption {
  std::string_view name;
  std::string_view long_name;
  Value value;
  Role role;
};

/// Sorted by name.
std::span<const NvccOption> nvcc_options();

/// By either name.
const NvccOption* find_nvcc_option(std::string_view name);

}  // namespace regblame::toolchains::nvcc
