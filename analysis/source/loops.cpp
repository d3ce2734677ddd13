#include "analysis/source/loops.hpp"

#include <algorithm>

#include "model/tokens.hpp"

namespace regblame::analysis {
namespace {

std::vector<Token> without_directives(const std::vector<Token>& all) {
  std::vector<Token> tokens;
  for (std::size_t at = 0; at < all.size(); ++at) {
    if (all[at].text == "#") {
      at += directive(std::span(all).subspan(at)).size() - 1;
    } else {
      tokens.push_back(all[at]);
    }
  }
  return tokens;
}

/// For a bracket that is closed, where that is; for any other token, its own place.
std::vector<std::size_t> closing_brackets(const std::vector<Token>& tokens) {
  std::vector<std::size_t> closing;
  std::vector<std::size_t> open;
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    closing.push_back(at);
    if (tokens[at].text == "(" || tokens[at].text == "{") open.push_back(at);
    if ((tokens[at].text != ")" && tokens[at].text != "}") || open.empty()) continue;
    closing[open.back()] = at;
    open.pop_back();
  }
  return closing;
}

}  // namespace

std::vector<SourceLoop> loops_in(std::string_view source) {
  const std::vector<Token> tokens = without_directives(tokens_of(source));
  const std::vector<std::size_t> closing = closing_brackets(tokens);
  const auto text_at = [&](std::size_t at) { return at < tokens.size() ? tokens[at].text : ""; };
  // For each token, the last one of a statement that started there.
  std::vector<std::size_t> last(tokens.size() + 3, tokens.size() - 1);
  std::vector<SourceLoop> loops;
  for (std::size_t at = tokens.size(); at-- > 0;) {
    const std::string_view word = tokens[at].text;
    const std::size_t condition = text_at(at + 1) == "constexpr" ? at + 2 : at + 1;
    const bool has_condition =
        (word == "for" || word == "while" || word == "if" || word == "switch") && text_at(condition) == "(";
    if (has_condition) {
      last[at] = last[closing[condition] + 1];
      if (word == "if" && text_at(last[at] + 1) == "else") last[at] = last[last[at] + 2];
    } else if (word == "{" && at > 0 && (text_at(at - 1) == ")" || text_at(at - 1) == "else")) {
      last[at] = closing[at];
    } else {
      last[at] = word == ";" ? at : last[closing[at] + 1];
    }
    // The "while" that ends a "do" has no statement of its own.
    const bool is_loop =
        word == "do" || (has_condition && (word == "for" || word == "while") && text_at(closing[condition] + 1) != ";");
    if (is_loop)
      loops.push_back({.first_line = tokens[at].line,
                       .last_line = tokens[last[at]].line,
                       .begin = static_cast<std::size_t>(word.data() - source.data())});
  }
  std::ranges::reverse(loops);
  return loops;
}

const SourceLoop* innermost_at(const std::vector<SourceLoop>& loops, std::size_t line) {
  const auto found = std::find_if(loops.rbegin(), loops.rend(), [&](const SourceLoop& loop) {
    return loop.first_line <= line && line <= loop.last_line;
  });
  return found == loops.rend() ? nullptr : &*found;
}

}  // namespace regblame::analysis
