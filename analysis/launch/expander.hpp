#pragma once
// Puts macros' texts in the place of their uses.

#include "analysis/launch/preprocessor.hpp"

namespace regblame::analysis {

class Preprocessor::Expander {
 public:
  /// With the macros as they are at that moment.
  Expander(const Preprocessor& preprocessor, std::size_t moment) : preprocessor_(preprocessor), moment_(moment) {}

  Strings expand(Code code);
  bool is_whole() const { return is_whole_; }

 private:
  Strings substitute(const Macro& macro, Code arguments);

  const Preprocessor& preprocessor_;
  std::size_t moment_;
  Strings open_;  ///< the macros that are being expanded
  std::size_t depth_ = 0;
  std::size_t work_ = 0;
  bool is_whole_ = true;
};

}  // namespace regblame::analysis
