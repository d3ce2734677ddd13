#pragma once
// The words of C++ source.

#include <span>

#include "model/text.hpp"

namespace regblame::inline model {

struct Token {
  std::string_view text;     ///< a word, a literal, or one other character
  std::size_t line = 0;      ///< from 1
  bool starts_line = false;  ///< as the preprocessor counts lines: a backslash or a comment joins two
};

/// Without comments. The tokens point into `source`.
std::vector<Token> tokens_of(std::string_view source);

bool is_name(std::string_view token);

/// The tokens of the preprocessor line that starts `tokens`.
std::span<const Token> directive(std::span<const Token> tokens);

}  // namespace regblame::model
