#include "model/tokens.hpp"

#include <algorithm>

namespace regblame::inline model {
namespace {

/// Where the comment that starts at `at` ends; `at` if none starts there.
std::size_t end_of_comment(std::string_view source, std::size_t at) {
  const std::string_view rest = source.substr(at);
  if (rest.starts_with("//")) {
    std::size_t end = source.find('\n', at);
    while (end != std::string_view::npos &&
           (source.substr(0, end).ends_with('\\') || source.substr(0, end).ends_with("\\\r")))
      end = source.find('\n', end + 1);
    return std::min(end, source.size());
  }
  if (rest.starts_with("/*")) return std::min(source.find("*/", at + 2), source.size() - 2) + 2;
  return at;
}

std::size_t end_of_token(std::string_view source, std::size_t at) {
  const std::string_view rest = source.substr(at);
  if (rest.starts_with("R\"")) {
    const std::string closing =
        ")" + std::string(rest.substr(2, std::min<std::size_t>(rest.substr(0, 19).find('('), 18) - 2)) + '"';
    const std::size_t found = source.find(closing, at);
    return found == std::string_view::npos ? source.size() : found + closing.size();
  }
  std::size_t end = at + 1;
  if (is_word_character(rest[0])) {
    const bool is_number = is_digit(rest[0]);
    while (end < source.size() && (is_word_character(source[end]) || (is_number && source[end] == '\''))) ++end;
    return end;
  }
  if (rest[0] != '"' && rest[0] != '\'') return end;
  while (end < source.size() && source[end] != rest[0] && source[end] != '\n') end += source[end] == '\\' ? 2U : 1U;
  return end < source.size() && source[end] == rest[0] ? end + 1 : std::min(end, source.size());
}

}  // namespace

bool is_name(std::string_view token) {
  return is_word_character(token[0]) && !is_digit(token[0]) && !token.ends_with('"');
}

std::span<const Token> directive(std::span<const Token> tokens) {
  std::size_t end = 1;
  while (end < tokens.size() && !tokens[end].starts_line) ++end;
  return tokens.first(end);
}

std::vector<Token> tokens_of(std::string_view source) {
  std::vector<Token> tokens;
  std::size_t line = 1;
  bool starts_line = true;
  for (std::size_t at = source.starts_with("\xEF\xBB\xBF") ? 3 : 0; at < source.size();) {
    const char c = source[at];
    if (c == ' ' || c == '\t' || c == '\r' || c == '\n' || c == '\f') {
      if (c == '\n') {
        const bool is_continued = !tokens.empty() && tokens.back().text == "\\" && tokens.back().line == line;
        starts_line = starts_line || !is_continued;
        ++line;
      }
      ++at;
      continue;
    }
    std::size_t end = end_of_comment(source, at);
    if (end == at) {
      end = end_of_token(source, at);
      tokens.push_back({.text = source.substr(at, end - at), .line = line, .starts_line = starts_line});
      starts_line = false;
    }
    line += static_cast<std::size_t>(std::ranges::count(source.substr(at, end - at), '\n'));
    at = end;
  }
  return tokens;
}

}  // namespace regblame::model
