#pragma once
// Guesses, from the text alone, at which pieces of a patch compile only together and which a kernel can feel.
// A wrong guess costs compiles, never a wrong answer.

#include "core/bisect/patch.hpp"

namespace regblame::core {

class Needs {
 public:
  explicit Needs(const Patch& patch);

  /// `wanted` and all that it needs among `within`.
  Selection with_needs(Selection wanted, const Selection& within) const;
  /// `within`, less `unwanted` and all that needs it.
  Selection without(const Selection& within, Selection unwanted) const;

 private:
  void add_balances(const Patch& patch);
  void add_names(const Patch& patch);
  void add(std::size_t piece, std::size_t needed);

  std::vector<Selection> needs_;
  std::vector<Selection> needed_by_;
};

/// From the likeliest pieces to all: those in the kernel itself, then in what it names, then all that are code.
std::vector<Selection> search_areas_for(const Patch& patch, const Strings& kernel_words);

}  // namespace regblame::core
