#pragma once
// Kernel names, as they are shown and as people type them.

#include <algorithm>
#include <functional>
#include "model/kernel_name.hpp"
#include "model/text.hpp"

namespace regblame::analysis {

/// As read_symbol(), with every target.
KernelName parse_name(std::string_view symbol);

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

/// Whether a name is what `shortened` was made from. There "..." matches anything.
bool fits_shortened(std::string_view shortened, std::string_view name);

/// For budgets: the glob must cover a whole name, with or without namespaces and template arguments.
bool name_glob_matches(const std::string& glob, const KernelName& name);

}  // namespace regblame::analysis
