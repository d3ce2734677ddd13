#pragma once
// From a symbol to a name that people can read, and that stays the same across checkouts and toolkits.

#include <span>

#include "model/target.hpp"

namespace regblame::inline model {

struct KernelName {
  std::string readable;    ///< flow::advect<float, 4>
  std::string base;        ///< flow::advect
  std::string leaf;        ///< advect
  Strings arguments;       ///< float, 4
  std::string parameters;  ///< (float*, int)
  std::string signature;   ///< all that tells two kernels of a file apart, with no hash or version in it

  /// The numbers of its lambdas, or the line of its loop: what changes when code is added above.
  std::vector<std::int64_t> positions;
  bool is_positioned_by_line = false;
};

/// Takes mangled and demangled C++ and the forms that these targets know. A symbol of no known form is its own name.
KernelName read_symbol(std::string_view symbol, std::span<const Target* const> targets);

/// A name or signature without its positions.
std::string without_positions(std::string_view name);

/// The items of a list such as "a<b, c>, d".
Strings split_list(std::string_view list);

/// With each function that is a template argument given by its name alone, as it is written in source.
std::string plain_name(std::string_view readable);

}  // namespace regblame::model
