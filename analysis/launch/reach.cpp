#include "analysis/launch/reach.hpp"

#include <algorithm>

namespace regblame::analysis {
namespace {

/// The parenthesis of the condition, if a statement that has one starts at `at`; else past the end.
std::size_t condition_after(const Body& body, std::size_t at) {
  const std::size_t opening = body.token(at + 1) == "constexpr" ? at + 2 : at + 1;
  const bool has_condition = is_among_words(body.token(at), " if switch while for ") && body.token(opening) == "(";
  const bool ends_a_do = body.token(body.closing(opening) + 1) == ";";
  return has_condition && !ends_a_do ? opening : body.code().size();
}

/// For each token, where a statement that started there would end. That of an "if" takes in its "else".
std::vector<std::size_t> statement_ends(const Body& body) {
  const std::size_t size = body.code().size();
  std::vector<std::size_t> ends(size, size);
  const auto end_from = [&](std::size_t at) { return at < size ? ends[at] : size; };
  for (std::size_t at = size; at-- > 0;) {
    const std::string& token = body.token(at);
    if (const std::size_t opening = condition_after(body, at); opening < size) {
      ends[at] = end_from(body.closing(opening) + 1);
      if (token == "if" && body.token(ends[at]) == "else") ends[at] = end_from(ends[at] + 1);
    } else if (token == "{" && is_among_words(body.token(at - 1), " ) else ")) {
      ends[at] = body.closing(at) + 1;
    } else if (is_among_words(token, " ( { [ ")) {
      ends[at] = end_from(body.closing(at) + 1);
    } else {
      ends[at] = token == ";" ? at + 1 : end_from(at + 1);
    }
  }
  return ends;
}

/// Whether the tokens name a parameter of the function, or a variable that is made from one.
bool names_a_parameter(const Body& body, TokenRange range, int depth) {
  constexpr int deepest = 3;
  constexpr std::size_t most_tokens = 32;
  for (std::size_t at = range.begin; at < std::min(range.end, range.begin + most_tokens) && depth < deepest; ++at) {
    if (is_among_words(body.token(at), " sizeof decltype ")) return false;
    for (const Body::Variable& variable : body.variables(body.token(at), at)) {
      const bool is_parameter = variable.scope.begin == 0 && body.token(body.opening_around(variable.at)) == "(";
      if (is_parameter || names_a_parameter(body, variable.initial, depth + 1)) return true;
    }
  }
  return false;
}

}  // namespace

std::vector<Reach> reach_in(const Body& body, Constants& constants) {
  const std::size_t size = body.code().size();
  const std::vector<std::size_t> ends = statement_ends(body);
  std::vector<Reach> reach(size, Reach::possible);
  std::size_t doubtful_until = 0;
  std::size_t fixed_until = 0;
  TokenRange after_return;
  for (std::size_t at = 0; at < size; ++at) {
    if (body.token(at) == "template" || body.token(at) == "goto") doubtful_until = size;
    if (body.token(at) == "?") doubtful_until = std::max(doubtful_until, ends[at]);
    if (const std::size_t opening = condition_after(body, at); opening < size) {
      const TokenRange condition{opening + 1, body.closing(opening)};
      const bool leaves = !body.mentions("return", {at, ends[at]}).empty();
      if (evaluate(body.code(condition), constants.names_at(body, at, {}))) {
        fixed_until = std::max(fixed_until, leaves ? size : ends[at]);
      } else if (body.token(at + 1) == "constexpr" || !names_a_parameter(body, condition, 0)) {
        doubtful_until = std::max(doubtful_until, leaves ? size : ends[at]);
      }
    }
    if (at < doubtful_until || body.expanded().branches[at] != 0) reach[at] = Reach::doubtful;
    const bool is_skipped = at >= after_return.begin && at < after_return.end;
    if (!is_skipped && body.token(at) == "return" && is_among_words(body.token(at - 1), " ; { } "))
      after_return = {ends[at], body.closing(body.opening_around(at))};
    if (is_among_words(body.token(at), " case default ")) after_return = {};
    if (at < fixed_until || is_skipped) reach[at] = Reach::fixed;
  }
  return reach;
}

}  // namespace regblame::analysis
