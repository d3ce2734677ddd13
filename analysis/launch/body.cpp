#include "analysis/launch/body.hpp"

#include <algorithm>

namespace regblame::analysis {
namespace {

bool may_end_a_type(const std::string& token) {
  return !token.empty() && is_name(token) &&
         !is_among_words(token, " return else case goto throw new delete sizeof do co_return ");
}

}  // namespace

bool is_among_words(const std::string& token, std::string_view words) {
  return !token.empty() && contains(words, " " + token + " ");
}

Body::Body(Expanded expanded) : expanded_(std::move(expanded)) {
  const Strings& tokens = expanded_.tokens;
  std::vector<std::size_t> open{tokens.size()};
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    if (is_among_words(tokens[at], " ) } ] ") && open.size() > 1) open.pop_back();
    around_.push_back(open.back());
    if (is_among_words(tokens[at], " ( { [ ")) open.push_back(at);
    if (is_name(tokens[at])) mentions_.emplace(tokens[at], at);
  }
}

const std::string& Body::token(std::size_t at) const {
  static const std::string nothing;
  return at < code().size() ? code()[at] : nothing;
}

std::size_t Body::start_of_statement(std::size_t at) const {
  std::size_t start = at;
  for (; start > 0 && start - 1 != around_[at]; --start) {
    if (around_[start - 1] != around_[at]) continue;
    const std::string& before = token(start - 1);
    const bool is_label =
        before == ":" && token(start) != ":" && is_among_words(token(start - 2), " public private protected default ");
    if (before == ";" || is_label || (before == "}" && token(start) != ",")) break;
  }
  return start;
}

std::size_t Body::opening_closed_at(std::size_t closing) const {
  std::size_t opening = closing;
  while (opening > 0 && around_[--opening] != around_[closing]) {
  }
  return opening;
}

bool Body::is_template_parameter(std::size_t at) const {
  if (!is_among_words(token(at + 1), " , > = ") || !(may_end_a_type(token(at - 1)) || token(at - 1) == "."))
    return false;
  for (std::size_t start = start_of_statement(at); start < at; ++start) {
    if (token(start) == "template" && token(start + 1) == "<" && closing_of(code(), start + 1) > at) return true;
  }
  return false;
}

std::optional<Body::Variable> Body::declared_at(std::size_t at) const {
  const std::size_t opening = around_[at];
  std::size_t brace = opening;
  while (brace < code().size() && token(brace) != "{") brace = around_[brace];
  Variable variable{.at = at, .scope = {0, code().size()}};
  if (brace < code().size()) variable.scope = {brace, closing_of(code(), brace)};

  const std::string& before = token(at - 1);
  const std::string& after = token(at + 1);
  const bool is_bound =
      token(opening) == "[" && is_among_words(token(opening - 1), " auto & ") && is_among_words(after, " , ] ");
  const bool is_captured = token(opening) == "[" && after == "=" && token(at + 2) != "=";
  if (is_bound || is_captured || is_template_parameter(at)) return variable;
  if (!is_among_words(after, " = ; , ) ( { [ : } ") || (after == "=" && token(at + 2) == "=") ||
      (after == ":" && token(at + 2) == ":"))
    return std::nullopt;

  const std::size_t start = start_of_statement(at);
  const std::size_t head = brace < code().size() ? start_of_statement(brace) : 0;
  const Code lead = code({head, brace < code().size() ? brace : 0});
  const auto leads_with = [&](const char* word) { return std::ranges::count(lead, word) > 0; };
  const bool is_enumerator = opening == brace && leads_with("enum") && (before == "{" || before == ",");
  const bool is_reference =
      before == "&" && (is_among_words(token(at - 2), " auto const dim3 & ") || is_integer_type(token(at - 2)));
  const bool follows_another = before == "," && opening == brace && may_end_a_type(token(start)) &&
                               is_name(token(start + 1).empty() ? ";" : token(start + 1));
  const bool follows_template = before == ">" && token(at - 2) != "-" && is_among_words(after, " = { ");
  const bool follows_decltype =
      before == ")" && is_among_words(token(opening_closed_at(at - 1) - 1), " decltype typeof __typeof__ alignas ");
  if (follows_decltype) return variable;
  if (!may_end_a_type(before) && !is_reference && !follows_another && !follows_template && !is_enumerator)
    return std::nullopt;
  if (opening != brace || is_reference || follows_template) return variable;

  if (is_enumerator) {
    variable.scope = around_[brace] < code().size() ? TokenRange{around_[brace], closing_of(code(), around_[brace])}
                                                    : TokenRange{0, code().size()};
    variable.type = {"int"};
    variable.is_constant = true;
  }
  for (std::size_t word = start; !is_enumerator && word < at; ++word) {
    if (is_name(token(word)) && is_among_words(token(word + 1), " = ( { , ")) break;  // the first of several
    if (token(word) == "const" || token(word) == "constexpr") {
      variable.is_constant = true;
    } else if (!is_among_words(token(word), " static inline std : ")) {
      variable.type.push_back(token(word));
    }
  }
  variable.is_member = !is_enumerator && (leads_with("struct") || leads_with("class")) && !leads_with("(");
  // A constructor may give any other member another value.
  if (variable.is_member && (!variable.is_constant || std::ranges::count(code({start, at}), "static") == 0))
    variable.type.clear();

  std::size_t end = at + 1;
  while (end < code().size() && end != variable.scope.end &&
         !(around_[end] == opening && is_among_words(token(end), " , ; ")) &&
         !(is_enumerator && around_[end] != opening && token(end) == "}"))
    ++end;
  variable.initial = {after == "=" ? at + 2 : at + 1, end};
  return variable;
}

std::vector<Body::Variable> Body::variables(const std::string& name, std::size_t place) const {
  std::vector<Variable> found;
  for (auto [mention, end] = mentions_.equal_range(name); mention != end; ++mention) {
    const std::optional<Variable> variable = declared_at(mention->second);
    if (!variable || place < variable->scope.begin || place > variable->scope.end) continue;
    if (variable->at >= place && !variable->is_member) continue;
    if (!found.empty() && variable->scope.begin < found.front().scope.begin) continue;
    if (!found.empty() && variable->scope.begin > found.front().scope.begin) found.clear();
    found.push_back(*variable);
  }
  return found;
}

}  // namespace regblame::analysis
