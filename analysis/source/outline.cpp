#include "analysis/source/outline.hpp"

#include <algorithm>
#include <set>
#include <span>
#include <tuple>

#include "model/sets.hpp"

namespace regblame::analysis {
namespace {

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
    if (outside && text == "operator") return "operator";
    if (outside && text == "[" && at + 1 < tokens.size() && tokens[at + 1].text == "[") last = {};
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

/// Gathers the tokens at namespace level into definitions.
class Outliner {
 public:
  explicit Outliner(std::string_view source) : source_(source) {}

  std::vector<Definition> run() {
    const std::vector<Token> tokens = tokens_of(source_);
    for (std::size_t at = 0; at < tokens.size(); ++at) {
      if (tokens[at].text != "#") {
        take(tokens[at]);
        continue;
      }
      const std::span<const Token> line = directive(std::span(tokens).subspan(at));
      take_directive(line);
      at += line.size() - 1;
    }
    std::ranges::stable_sort(definitions_, {}, &Definition::first_line);
    return std::move(definitions_);
  }

 private:
  struct Nesting {
    int braces = 0;
    int parentheses = 0;  ///< outside any brace
  };

  std::size_t offset_of(const Token& token) const {
    return static_cast<std::size_t>(token.text.data() - source_.data());
  }

  void add(std::span<const Token> tokens, std::string name, std::optional<std::size_t> body) {
    const std::size_t end = offset_of(tokens.back()) + tokens.back().text.size();
    Definition definition{.name = std::move(name),
                          .first_line = tokens.front().line,
                          .last_line = tokens.back().line,
                          .tokens = {},
                          .begin = offset_of(tokens.front()),
                          .body = body.value_or(end),
                          .end = end};
    for (const Token& token : tokens) definition.tokens.emplace_back(token.text);
    definitions_.push_back(std::move(definition));
  }

  /// Each branch of an #if may open the same bracket.
  void take_directive(std::span<const Token> line) {
    const std::string_view kind = line.size() > 1 ? line[1].text : "";
    if (kind.starts_with("if")) at_conditions_.push_back(nesting_);
    if (kind.starts_with("el") && !at_conditions_.empty()) nesting_ = at_conditions_.back();
    if (kind == "endif" && !at_conditions_.empty()) at_conditions_.pop_back();
    if (nesting_.braces > 0) {
      open_.insert(open_.end(), line.begin(), line.end());
    } else if (kind == "define" && line.size() > 2) {
      add(line, std::string(line[2].text), std::nullopt);
    }
  }

  bool opens_scope() const {
    const bool is_linkage = open_.size() > 1 && open_[open_.size() - 2].text == "extern" && open_.back().text[0] == '"';
    return is_linkage || std::ranges::count(open_, "namespace", &Token::text) > 0;
  }

  void take(const Token& token) {
    const std::string_view text = token.text;
    const bool was_outside = nesting_.braces == 0 && nesting_.parentheses == 0;
    if (was_outside && (text == "}" || (text == "{" && opens_scope()))) {
      open_.clear();
      return;
    }
    open_.push_back(token);
    if (was_outside && text == "{" && !body_) body_ = offset_of(token);
    if (text == "{") ++nesting_.braces;
    if (text == "}" && nesting_.braces > 0) --nesting_.braces;
    if (nesting_.braces > 0) return;
    if (text == "(") ++nesting_.parentheses;
    if (text == ")" && nesting_.parentheses > 0) --nesting_.parentheses;
    if (text != ";" && (text != "}" || nesting_.parentheses > 0)) return;
    if (open_.size() > 1) add(open_, declared_name(open_), body_);
    open_.clear();
    body_.reset();
    nesting_ = {};
  }

  std::string_view source_;
  std::vector<Definition> definitions_;
  std::vector<Token> open_;
  std::optional<std::size_t> body_;
  Nesting nesting_;
  std::vector<Nesting> at_conditions_;
};

}  // namespace

std::vector<Definition> outline(std::string_view source) {
  return Outliner(source).run();
}

bool is_launching_function(const Definition& definition) {
  const Strings& tokens = definition.tokens;
  const auto has = [&](const char* word) { return std::ranges::count(tokens, word) > 0; };
  const bool launches = !std::ranges::search_n(tokens, 3, "<").empty() || has("hipLaunchKernelGGL");
  const bool has_lambda = !std::ranges::search(tokens, Strings{"=", "]"}).empty() ||
                          !std::ranges::search(tokens, Strings{"[", "]", "("}).empty();
  return launches && !definition.is_macro() && !has("__global__") && !has("__device__") && !has_lambda &&
         !has("struct") && !has("class");
}

std::set<std::string> names_reached(std::set<std::string> names, const NameUses& uses) {
  return reachable(std::move(names), [&](const std::string& name) {
    Strings used;
    for (auto [at, end] = uses.equal_range(name); at != end; ++at)
      std::ranges::copy_if(at->second, std::back_inserter(used),
                           [&](const std::string& token) { return uses.contains(token); });
    return used;
  });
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
    if (typed && is_word_character(tokens[at][0]) && !is_digit(tokens[at][0]) && contains("=;[,){(", tokens[at + 1]) &&
        !tokens[at].ends_with("__"))
      names.insert(tokens[at]);
  }
  return names;
}

double likeness(const Definition& one, const Definition& other) {
  const auto triples = [](const Definition& definition) {
    std::multiset<std::string> found;
    const Strings& tokens = definition.tokens;
    for (auto at = std::ranges::find(tokens, "{"); tokens.end() - at >= 3; ++at)
      found.insert(at[0] + " " + at[1] + " " + at[2]);
    return found;
  };
  return similarity(triples(one), triples(other));
}

}  // namespace regblame::analysis
