#pragma once
// Guesses, from the text alone, at which edits of a patch compile only together and which a kernel can feel.
// A wrong guess costs compiles, never a wrong answer.

#include "analysis/hunks/patch.hpp"

namespace regblame::analysis {

class Needs {
 public:
  explicit Needs(const Patch& patch);

  /// `wanted` and all that it needs among `within`.
  Selection with_needs(Selection wanted, const Selection& within) const;
  /// `within`, less `unwanted` and all that needs it.
  Selection without(const Selection& within, Selection unwanted) const;

  /// Those of `selection` that nothing else in it needs, unless it is needed in turn.
  Selection tops_of(const Selection& selection) const;

 private:
  void add_balances(const Patch& patch);
  void add_names(const Patch& patch);
  void add_moves(const Patch& patch);
  void add(std::size_t edit, std::size_t needed);

  std::vector<Selection> needs_;
  std::vector<Selection> needed_by_;
};

/// Lines that end up in a kernel's code, as "PATH:LINE", in each version. Both are empty if that is not known.
struct KernelLines {
  std::set<std::string> before;
  std::set<std::string> after;
};

/// How near an edit is to a kernel, the likeliest cause first.
enum class Nearness { in_its_code, shapes_its_code, reached, unrelated };

/// For each edit. `kernel_words` are the names in the kernel's own.
std::vector<Nearness> nearness_of(const Patch& patch, const Strings& kernel_words, const KernelLines& lines);

}  // namespace regblame::analysis
