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

Body::Body(Expanded expanded) : expanded_(std::move(expanded)), partners_(code().size(), code().size()) {
  struct Bracket {
    std::size_t opening = 0;
    std::size_t statement = 0;
  };
  std::vector<Bracket> open{{.opening = code().size(), .statement = 0}};
  for (std::size_t at = 0; at < code().size(); ++at) {
    if (is_among_words(token(at), " ) } ] ") && open.size() > 1) {
      partners_[at] = open.back().opening;
      partners_[open.back().opening] = at;
      open.pop_back();
    }
    around_.push_back(open.back().opening);
    statements_.push_back(open.back().statement);
    const bool ends_label =
        token(at) == ":" && token(at + 1) != ":" && is_among_words(token(at - 1), " public private protected default ");
    if (token(at) == ";" || ends_label || (token(at) == "}" && token(at + 1) != ",")) open.back().statement = at + 1;
    if (is_among_words(token(at), " ( { [ ")) open.push_back({.opening = at, .statement = at + 1});
    if (is_name(token(at))) mentions_[token(at)].push_back(at);
  }
}

const std::string& Body::token(std::size_t at) const {
  static const std::string nothing;
  return at < code().size() ? code()[at] : nothing;
}

bool Body::is_compiled_with(TokenRange range, std::size_t place) const {
  const std::vector<std::size_t>& branches = expanded_.branches;
  const std::size_t own = branches[range.begin];
  const bool is_in_one_branch = std::ranges::all_of(std::span(branches).subspan(range.begin, range.end - range.begin),
                                                    [&](std::size_t branch) { return branch == own; });
  return is_in_one_branch &&
         (own == 0 || own == branches.front() || (place < branches.size() && own == branches[place]));
}

std::span<const std::size_t> Body::mentions(const std::string& name, TokenRange range) const {
  const auto found = mentions_.find(name);
  if (found == mentions_.end() || range.end < range.begin) return {};
  return {std::ranges::lower_bound(found->second, range.begin), std::ranges::lower_bound(found->second, range.end)};
}

std::size_t Body::brace_around(std::size_t at) const {
  std::size_t brace = around_[at];
  while (brace < code().size() && token(brace) != "{") brace = around_[brace];
  return brace;
}

/// Whether a name that follows no plain type may be declared there all the same.
bool Body::looks_like_declarator(std::size_t at) const {
  const std::string& before = token(at - 1);
  const std::size_t start = start_of_statement(at);
  const auto follows_in_statement = [&](const char* word) { return std::ranges::count(code({start, at}), word) > 0; };
  if (before == "&" && token(at - 2) == ",") return is_among_words(token(at + 1), " = ( { ");
  if (before == "&") return may_end_a_type(token(at - 2)) || is_among_words(token(at - 2), " & > ) ");
  if (before == ">") return token(at - 2) != "-" && follows_in_statement("<");
  if (before == ")")
    return is_among_words(token(partners_[at - 1] - 1), " decltype typeof __typeof__ alignas __attribute__ ");
  if (before == ":") return token(start) == "using" && token(start + 2) != "=";
  if (before != "," || token(around_[at]) == "[") return before == "]" || before == "}" || before == uncertain_token;
  // A later one of several.
  if (token(at + 1) == "=") return true;
  return token(around_[at]) == "{" && token(closing(around_[at]) - 1) != token(at) && may_end_a_type(token(start)) &&
         token(start + 1) != "," && !follows_in_statement("<");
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
  const std::size_t brace = brace_around(at);
  Variable variable{.at = at, .scope = {0, code().size()}, .is_template_parameter = is_template_parameter(at)};
  if (brace < code().size()) variable.scope = {brace, closing(brace)};
  const std::string& before = token(at - 1);
  const std::string& after = token(at + 1);
  const bool is_bound =
      token(opening) == "[" && is_among_words(token(opening - 1), " auto & ") && is_among_words(after, " , ] ");
  const bool is_captured = token(opening) == "[" && after == "=" && token(at + 2) != "=";
  if (is_bound || is_captured || variable.is_template_parameter) return variable;
  if (!is_among_words(after, " = ; , ) ( { [ : } ") || (after == "=" && token(at + 2) == "=") ||
      (after == ":" && token(at + 2) == ":"))
    return std::nullopt;

  const std::size_t start = start_of_statement(at);
  const std::size_t head = brace < code().size() ? start_of_statement(brace) : 0;
  const Code lead = code({head, brace < code().size() ? brace : 0});
  const auto leads_with = [&](const char* word) { return std::ranges::count(lead, word) > 0; };
  const bool is_enumerator = opening == brace && leads_with("enum") && (before == "{" || before == ",");
  if (!may_end_a_type(before) && !is_enumerator && !looks_like_declarator(at)) return std::nullopt;
  if (opening != brace || (!may_end_a_type(before) && before != "," && !is_enumerator)) return variable;

  if (is_enumerator) {
    variable.scope = around_[brace] < code().size() ? TokenRange{around_[brace], closing(around_[brace])}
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
  const auto [declared, is_new] = variables_.try_emplace(name);
  for (const std::size_t at : is_new ? mentions(name, {0, code().size()}) : std::span<const std::size_t>()) {
    if (const std::optional<Variable> variable = declared_at(at))
      declared->second.emplace(variable->scope.begin, *variable);
  }
  std::vector<Variable> found;
  std::size_t brace = place;
  do {
    if (brace < code().size()) brace = token(brace) == "}" && brace == place ? partners_[brace] : brace_around(brace);
    for (auto [entry, end] = declared->second.equal_range(brace < code().size() ? brace : 0); entry != end; ++entry) {
      if (entry->second.at < place || entry->second.is_member) found.push_back(entry->second);
    }
  } while (found.empty() && brace < code().size());
  return found;
}

}  // namespace regblame::analysis
