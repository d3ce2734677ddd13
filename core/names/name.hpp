#pragma once
// From a symbol to a name that people can read, and that stays the same across checkouts and toolkits.

#include <algorithm>
#include <functional>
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

/// With each function that is a template argument given by its name alone, as it is written in source.
std::string plain_name(std::string_view readable);

/// The scope of a lambda or of a nested type stays, since it is all that tells it from the others.
std::string without_namespaces(std::string_view name);

/// For what is typed on the command line: a part of the readable name, a glob, or a symbol.
class Pattern {
 public:
  explicit Pattern(const std::string& text);
  bool matches(const std::string& symbol) const;
  /// Whether it is that kernel's whole name, as tables print it.
  bool names(const std::string& symbol) const;

  /// Of items that all match: if it is the whole name of some, it means those alone.
  template <class Item, class SymbolOf>
  void keep_named(std::vector<Item>& items, SymbolOf symbol_of) const {
    const auto is_named = [&](const Item& item) { return names(std::invoke(symbol_of, item)); };
    if (!text_.empty() && std::ranges::any_of(items, is_named)) std::erase_if(items, std::not_fn(is_named));
  }

 private:
  std::string text_;
  std::string signature_;
};

/// Whether a name is what `shortened` was made from. There "..." stands for anything.
bool fits_shortened(std::string_view shortened, std::string_view name);

/// For budgets: the glob must cover a whole name, with or without namespaces and template arguments.
bool name_glob_matches(const std::string& glob, const KernelName& name);

}  // namespace regblame::core
