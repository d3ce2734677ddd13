#include "analysis/launch/constants.hpp"

#include <algorithm>

namespace regblame::analysis {
namespace {

/// Whether what follows a variable at `at` gives it another value.
bool is_assigned_at(const Body& body, std::size_t at) {
  if (body.token(at) == ".") at += 2;
  while (body.token(at) == ")") ++at;
  const std::string two = body.token(at) + body.token(at + 1);
  const std::string three = two + body.token(at + 2);
  return (body.token(at) == "=" && two != "==") || is_among_words(two, " ++ -- += -= *= /= %= &= |= ^= ") ||
         three == "<<=" || three == ">>=";
}

/// Whether a mention may give out a reference in another way than as a function's argument: in the braces of an
/// aggregate, or as the result of "?:" or ",".
bool may_be_aliased_at(const Body& body, std::size_t at) {
  const std::size_t opening = body.opening_around(at);
  const std::string& before = body.token(at - 1);
  if (body.token(opening) == "{" && is_among_words(before, " { , ") && is_among_words(body.token(at + 1), " , } ")) {
    const Code inside = body.code({opening, std::min(closing_of(body.code(), opening), body.code().size())});
    if (std::ranges::count(inside, ";") > 0) return false;  // a block of statements
    const auto is_plain = [&](std::size_t back) {
      return body.token(opening - back) == "dim3" || is_integer_type(body.token(opening - back));
    };
    return !is_plain(1) && !is_plain(2) && !(body.token(opening - 1) == "=" && is_plain(3));
  }
  if (!is_among_words(before, " ? : , ") || !is_among_words(body.token(at + 1), " : ) ; ")) return false;
  if (body.token(opening) == "(" && is_assigned_at(body, closing_of(body.code(), opening) + 1)) return true;
  for (std::size_t back = at; before != "," && back > 0 && !is_among_words(body.token(back), " ; { } "); --back) {
    if (body.token(back) == "=" && body.token(back - 2) == "&") return true;
  }
  return false;
}

/// Whether a class's head names a base.
bool has_base(const Body& type) {
  bool is_in_head = false;
  for (std::size_t at = 0; at < type.code().size() && type.token(at) != "{" && type.token(at) != "("; ++at) {
    is_in_head = is_in_head || type.token(at) == "struct" || type.token(at) == "class";
    if (is_in_head && type.token(at) == ":" && type.token(at + 1) != ":" && type.token(at - 1) != ":") return true;
  }
  return false;
}

bool is_class(const Body& body) {
  return body.token(0) == "struct" || body.token(0) == "class";
}

}  // namespace

const Body& Constants::body_of(const SourceFile& file, const Outlined& definition) {
  if (const auto known = bodies_.find(&definition); known != bodies_.end()) return known->second;
  return bodies_.try_emplace(&definition, preprocessor_.expand(file, definition.range)).first->second;
}

std::vector<const Body*> Constants::definitions_of(const std::string& name) {
  std::vector<const Body*> found;
  for (const auto& [path, file] : unit_.files) {
    for (auto [entry, end] = file->by_name().equal_range(name); entry != end; ++entry) {
      const Body& body = body_of(*file, file->definitions()[entry->second]);
      if (!body.code().empty()) found.push_back(&body);
    }
  }
  return found;
}

/// Whether the call whose parenthesis that is may take an argument by reference.
bool Constants::may_write_through(const Body& body, std::size_t opening) {
  const std::string& callee = body.token(opening - 1);
  if (body.token(opening) != "(" || callee.empty()) return false;
  if (callee == ">") return body.token(opening - 2) != ">" && !is_integer_type(body.token(opening - 2));
  if (!is_name(callee) || is_integer_type(callee) || body.token(opening - 2) == "dim3") return false;
  if (is_among_words(callee,
                     " dim3 min max printf fprintf assert if while switch return sizeof float double ceil ceilf "))
    return false;
  if (callee.starts_with("cuda") || callee.starts_with("hip")) return false;  // these are C
  const std::vector<const Body*> known = definitions_of(callee);
  return known.empty() || body.token(opening - 2) == "." || std::ranges::any_of(known, [](const Body* function) {
           const auto end = std::ranges::find(function->code(), "{");
           return is_class(*function) || std::find(function->code().begin(), end, "&") != end;
         });
}

bool Constants::may_be_written(const Body& body, const Body::Variable& variable) {
  for (std::size_t at = variable.at + 1; at < variable.scope.end; ++at) {
    if (body.token(at) != body.token(variable.at) || body.token(at - 1) == ".") continue;
    const std::string& before = body.token(at - 1);
    const std::string two_before = body.token(at - 2) + before;
    const std::string& after = body.token(body.token(at + 1) == "." ? at + 3 : at + 1);
    const bool follows_operand =
        body.token(at - 2) == "&" || (is_word_character(body.token(at - 2)[0]) && body.token(at - 2) != "return");
    if (is_assigned_at(body, at + 1) || is_among_words(two_before, " ++ -- >> ") || (before == "&" && !follows_operand))
      return true;
    const bool is_referred_to =
        is_among_words(before, " = { ( ") && body.token(at - 3) == "&" && is_name(body.token(at - 2));
    const bool is_argument = is_among_words(before, " ( , ? : ") && is_among_words(after, " ) , : ");
    if (is_referred_to || may_be_aliased_at(body, at) ||
        (is_argument && may_write_through(body, body.opening_around(at))))
      return true;
  }
  return false;
}

Constants::Value Constants::value_of(const Body& body, const std::vector<Body::Variable>& variables,
                                     const Bound& bound) {
  Value agreed;
  for (const Body::Variable& variable : variables) {
    if (variable.type.empty() || variable.initial.begin >= variable.initial.end) return std::nullopt;
    if (!variable.is_constant && may_be_written(body, variable)) return std::nullopt;
    const std::string type =
        variable.type.size() == 1 ? type_at(body, variable.at, variable.type.front()) : join(variable.type, " ");
    if (type != "dim3" && type != "auto" && !is_integer_type(type)) return std::nullopt;
    const Code initial = body.code(variable.initial);
    Strings code(initial.begin(), initial.end());
    const bool is_one_bracket = is_among_words(code.front(), " ( { ") && closing_of(code, 0) + 1 == code.size();
    const bool is_assigned = body.token(variable.at + 1) == "=";
    if (is_one_bracket && (code.front() == "{" || !is_assigned))
      code.insert(code.begin(), type == "dim3" ? "dim3" : "int");
    Value value = evaluate(code, names_at(body, variable.at, bound));
    if (value && type == "dim3") value->is_dim3 = true;
    if (!value || (value->is_dim3 && is_integer_type(type)) || (agreed && agreed != value)) return std::nullopt;
    agreed = value;
  }
  return agreed;
}

Constants::Value Constants::member(const Body& type, const std::string& name) {
  return is_class(type) ? value_of(type, type.variables(name, type.code().size() - 1), {}) : std::nullopt;
}

/// Namespaces are not told apart, so all of that name must agree.
Constants::Value Constants::global(const std::string& name) {
  Value agreed;
  for (const Body* body : definitions_of(name)) {
    const std::vector<Body::Variable> variables = body->variables(name, body->code().size());
    if (!std::ranges::all_of(variables, &Body::Variable::is_constant)) return std::nullopt;
    const Value value = value_of(*body, variables, {});
    if (!value || (agreed && agreed != value)) return std::nullopt;
    agreed = value;
  }
  return agreed;
}

Constants::Value Constants::value_at(const Body& body, std::size_t place, const std::string& name, const Bound& bound) {
  const Strings parts = split(name, ":");
  if (parts.size() > 1) {
    const std::string& scope = parts[parts.size() - 2];
    if (!body.variables(scope, place).empty()) return std::nullopt;
    if (const std::vector<const Body*> types = definitions_of(scope); !types.empty())
      return types.size() == 1 ? member(*types.front(), parts.back()) : std::nullopt;
    const bool is_own =
        std::ranges::any_of(unit_.files, [&](const auto& file) { return file.second->namespaces().contains(scope); });
    return is_own ? global(parts.back()) : std::nullopt;
  }
  const std::vector<Body::Variable> variables = body.variables(name, place);
  if (bound.contains(name) && variables.size() == 1 && variables.front().scope.begin == 0) return bound.at(name);
  if (!variables.empty()) return value_of(body, variables, bound);

  // A base may have a member of that name. A method that is defined outside its class sees the members first.
  if (has_base(body)) return std::nullopt;
  for (std::size_t at = 0; at < place && body.token(at) != "{" && body.token(at) != "="; ++at) {
    if (body.token(at + 1) != ":" && body.token(at + 1) != "<") continue;
    for (const Body* type : is_name(body.token(at)) ? definitions_of(body.token(at)) : std::vector<const Body*>{}) {
      if (type != &body && !type->variables(name, type->code().size() - 1).empty()) return member(*type, name);
      if (has_base(*type)) return std::nullopt;
    }
  }
  return global(name);
}

std::string Constants::type_at(const Body& body, std::size_t place, const std::string& name) {
  if (is_integer_type(name) || name == "dim3" || name == "auto") return name;
  if (!body.variables(name, place).empty()) return uncertain_token;
  std::set<std::string> meanings;
  for (const Body* definition : definitions_of(name)) {
    const Code code = definition->code();
    Strings words;
    if (code.size() > 3 && code[0] == "typedef") words.assign(code.begin() + 1, code.end() - 2);
    if (code.size() > 4 && code[0] == "using") words.assign(code.begin() + 3, code.end() - 1);
    std::erase_if(words, [](const std::string& word) { return word == "std" || word == ":"; });
    meanings.insert(words.empty() ? name : join(words, " "));
  }
  if (meanings.size() > 1) return uncertain_token;
  return meanings.empty() ? name : *meanings.begin();
}

Names Constants::names_at(const Body& body, std::size_t place, const Bound& bound) {
  const auto value = [this, &body, place, bound](const std::string& name) -> Value {
    constexpr std::size_t deepest = 24;
    constexpr std::size_t most_work = 2'000;
    if (depth_ == 0) work_ = 0;
    if (depth_ == deepest || ++work_ > most_work) return std::nullopt;
    ++depth_;
    const Value found = value_at(body, place, name, bound);
    --depth_;
    return found;
  };
  return {.value = value, .type = [this, &body, place](const std::string& name) { return type_at(body, place, name); }};
}

}  // namespace regblame::analysis
