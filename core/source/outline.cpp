#include "core/source/outline.hpp"

#include <algorithm>
#include <set>
#include <span>
#include <tuple>

namespace regblame::core {
namespace {

/// Where the comment or literal that starts at `at` ends; `at` if none starts there.
std::size_t end_of_skipped(std::string_view source, std::size_t at) {
  const std::string_view rest = source.substr(at);
  if (rest.starts_with("//")) return std::min(source.find('\n', at), source.size());
  if (rest.starts_with("/*")) return std::min(source.find("*/", at + 2), source.size() - 2) + 2;
  if (rest[0] != '"' && (rest[0] != '\'' || (at > 0 && is_word_character(source[at - 1])))) return at;
  std::size_t end = at + 1;
  while (end < source.size() && source[end] != rest[0] && source[end] != '\n') end += source[end] == '\\' ? 2U : 1U;
  return std::min(end + 1, source.size());
}

bool is_name(std::string_view token) {
  return is_word_character(token[0]) && !is_digit(token[0]);
}

std::string declared_name(std::span<const Token> tokens) {
  std::string_view last;
  int angle = 0;
  int round = 0;
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    const std::string_view text = tokens[at].text;
    if (round == 0) angle = std::max(0, angle + (text == "<" ? 1 : 0) - (text == ">" ? 1 : 0));
    const bool outside = angle == 0 && round == 0;
    // __launch_bounds__(256) and its kind take arguments, but name nothing.
    const bool attribute = (last.starts_with("__") && last.ends_with("__")) || last == "alignas" || last == "decltype";
    const bool lone_colon = text == ":" && (at + 1 == tokens.size() || tokens[at + 1].text != ":") &&
                            (at == 0 || tokens[at - 1].text != ":");
    if (outside && ((text == "(" && !attribute) || text == "{" || text == "=" || text == "[" || lone_colon) &&
        !last.empty())
      break;
    round = std::max(0, round + (text == "(" ? 1 : 0) - (text == ")" ? 1 : 0));
    if (outside && is_name(text)) last = text;
  }
  return std::string(last);
}

Definition definition_of(std::span<const Token> tokens, std::string name) {
  Definition definition{std::move(name), tokens.front().line, tokens.back().line, {}};
  for (const Token& token : tokens) definition.tokens.emplace_back(token.text);
  return definition;
}

/// The tokens of the preprocessor line that starts `tokens`.
std::span<const Token> directive(std::span<const Token> tokens) {
  std::size_t end = 1;
  while (end < tokens.size() && (tokens[end].line == tokens[end - 1].line || tokens[end - 1].text == "\\")) ++end;
  return tokens.first(end);
}

}  // namespace

std::vector<Token> tokens_of(std::string_view source) {
  std::vector<Token> tokens;
  std::size_t line = 1;
  for (std::size_t at = 0; at < source.size();) {
    std::size_t end = end_of_skipped(source, at);
    if (end == at) {
      while (end < source.size() && is_word_character(source[end])) ++end;
      end = std::max(end, at + 1);
      if (!contains(" \t\r\n", source.substr(at, 1))) tokens.push_back({source.substr(at, end - at), line});
    }
    line += static_cast<std::size_t>(std::ranges::count(source.substr(at, end - at), '\n'));
    at = end;
  }
  return tokens;
}

std::vector<Definition> outline(std::string_view source) {
  const std::vector<Token> tokens = tokens_of(source);
  std::vector<Definition> definitions;
  std::vector<Token> open;
  int depth = 0;
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    const Token& token = tokens[at];
    if (token.text == "#" && depth == 0) {
      const auto line = directive(std::span(tokens).subspan(at));
      if (line.size() > 2 && line[1].text == "define")
        definitions.push_back(definition_of(line, std::string(line[2].text)));
      at += line.size() - 1;
      continue;
    }
    const bool opens_scope = token.text == "{" && depth == 0 && !open.empty() &&
                             (open.back().text == "extern" || std::ranges::count(open, "namespace", &Token::text) > 0);
    if (opens_scope || (token.text == "}" && depth == 0)) {
      open.clear();
      continue;
    }
    open.push_back(token);
    depth += (token.text == "{" ? 1 : 0) - (token.text == "}" ? 1 : 0);
    if (depth == 0 && (token.text == "}" || token.text == ";")) {
      if (open.size() > 1) definitions.push_back(definition_of(open, declared_name(open)));
      open.clear();
    }
  }
  std::ranges::stable_sort(definitions, {}, &Definition::first_line);
  return definitions;
}

std::set<std::string> declared_in(const Strings& tokens) {
  std::set<std::string> names;
  for (std::size_t at = 1; at + 1 < tokens.size(); ++at) {
    std::size_t type = at - 1;
    const bool pointer = type > 0 && (tokens[type] == "*" || tokens[type] == "&");
    if (pointer) --type;
    const bool starts_statement =
        type == 0 || contains(";{}(,", tokens[type - 1]) || is_word_character(tokens[type - 1][0]);
    const bool typed = (is_word_character(tokens[type][0]) && tokens[type] != "return" && tokens[type] != "else" &&
                        (!pointer || starts_statement)) ||
                       (tokens[type] == ">" && contains("=;[", tokens[at + 1]));
    if (typed && is_word_character(tokens[at][0]) && !is_digit(tokens[at][0]) && contains("=;[,){(", tokens[at + 1]))
      names.insert(tokens[at]);
  }
  return names;
}

std::string with_launch_bounds(std::string_view source, std::string_view kernel, std::string_view bounds) {
  const std::vector<Token> tokens = tokens_of(source);
  const auto index = [&](std::size_t at) { return static_cast<std::size_t>(tokens[at].text.data() - source.data()); };
  std::string edited;
  std::size_t copied = 0;
  std::optional<std::pair<std::size_t, std::size_t>> old_bounds;
  bool global = false;
  for (std::size_t at = 0; at + 1 < tokens.size(); ++at) {
    const std::string_view text = tokens[at].text;
    if (text == "__launch_bounds__") {
      const std::size_t start = index(at);
      for (int depth = 0; at + 1 < tokens.size() && (depth > 0 || index(at) == start);) {
        ++at;
        depth += (tokens[at].text == "(" ? 1 : 0) - (tokens[at].text == ")" ? 1 : 0);
      }
      old_bounds = {start, index(at) + 1};
    } else if (global && text == kernel && tokens[at + 1].text == "(") {
      const auto [start, end] = old_bounds.value_or(std::pair(index(at), index(at)));
      edited.append(source.substr(copied, start - copied)).append(bounds).append(" ");
      copied = end;
    }
    global = global || text == "__global__";
    if (text == ";" || text == "{" || text == "}" || text == kernel) {
      global = false;
      old_bounds.reset();
    }
  }
  return edited.append(source.substr(copied));
}

double likeness(const Definition& one, const Definition& other) {
  const auto triples = [](const Definition& definition) {
    std::multiset<std::string> found;
    const Strings& tokens = definition.tokens;
    for (auto at = std::ranges::find(tokens, "{"); tokens.end() - at >= 3; ++at)
      found.insert(at[0] + " " + at[1] + " " + at[2]);
    return found;
  };
  const auto first = triples(one);
  const auto second = triples(other);
  Strings common;
  std::ranges::set_intersection(first, second, std::back_inserter(common));
  return common.empty() ? 0
                        : 2.0 * static_cast<double>(common.size()) / static_cast<double>(first.size() + second.size());
}

}  // namespace regblame::core
