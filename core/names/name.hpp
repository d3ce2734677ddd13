#pragma once
// From a symbol to a name that people can read, and that stays the same across checkouts and toolkits.

#include "core/text.hpp"

namespace regblame::core {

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

/// Takes mangled and demangled C++ and the forms that targets know. A symbol of no known form is its own name.
KernelName parse_name(std::string_view symbol);

/// A name or signature without its positions.
std::string without_positions(std::string_view name);

/// The items of a list such as "a<b, c>, d".
Strings split_list(std::string_view list);

/// Drops namespaces, then nested template arguments, until the name fits. It may end cut off.
std::string shorten(const std::string& readable, std::size_t width);

/// For what is typed on the command line: a part of the readable name, a glob, or a symbol.
class Pattern {
 public:
  explicit Pattern(const std::string& text);
  bool matches(const std::string& symbol) const;

 private:
  std::string text_;
  std::string signature_;
};

/// For budgets: the glob must cover a whole name, with or without namespaces and template arguments.
bool name_glob_matches(const std::string& glob, const KernelName& name);

}  // namespace regblame::core
