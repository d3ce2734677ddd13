#include "analysis/launch/constants.hpp"

#include <algorithm>
#include <cctype>

namespace regblame::analysis {
namespace {

/// Whether what comes at `at` gives the variable before it another value.
bool is_assignment(const Body& body, std::size_t at) {
  const std::string two = body.token(at) + body.token(at + 1);
  const std::string three = two + body.token(at + 2);
  return (body.token(at) == "=" && two != "==") || is_among_words(two, " ++ -- += -= *= /= %= &= |= ^= ") ||
         three == "<<=" || three == ">>=";
}

/// Directly between the "<<<" and the ">>>" of a launch.
bool is_in_launch_configuration(const Body& body, std::size_t at) {
  for (std::size_t back = at; back > body.start_of_statement(at); --back) {
    if (body.opening_around(back - 1) != body.opening_around(at)) continue;
    const std::string three = body.token(back - 3) + body.token(back - 2) + body.token(back - 1);
    if (three == "<<<" || three == ">>>") return three == "<<<";
  }
  return false;
}

bool is_plain_type(const std::string& word) {
  return is_integer_type(word) || is_among_words(word, " dim3 float double bool ");
}

/// Whether the parameter of that number is a number, a dim3 or a template's type, with no "&".
bool takes_a_copy(const Body& function, const std::string& name, std::size_t number) {
  const std::span<const std::size_t> places = function.mentions(name, {0, function.code().size()});
  if (places.empty() || function.token(places.front() + 1) != "(") return false;
  const std::size_t opening = places.front() + 1;
  const std::vector<Code> parameters = items_of(function.code({opening + 1, function.closing(opening)}));
  if (number >= parameters.size() || std::ranges::count(parameters[number], "&") > 0) return false;
  return std::ranges::any_of(parameters[number], [&](const std::string& word) {
    const std::vector<Body::Variable> declared = function.variables(word, opening);
    return (is_plain_type(word) && std::ranges::count(parameters[number], "<") == 0) ||
           (!declared.empty() && declared.front().is_template_parameter);
  });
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

/// Whether the call or the braces around the argument at `at` surely take only its value.
bool Constants::is_passed_by_value(const Body& body, std::size_t at) {
  const std::size_t opening = body.opening_around(at);
  const std::string& callee = body.token(opening - 1);
  const std::string& before = body.token(opening - 2);
  if (body.token(opening) == "[") return true;
  if (is_plain_type(callee) || is_plain_type(before) || (callee == "=" && is_plain_type(body.token(opening - 3))))
    return callee != ">" || body.token(opening - 4) == "static_cast";
  if (body.token(opening) != "(" || callee.empty()) return false;
  if (callee == ">") return before == ">" && is_in_launch_configuration(body, opening - 3);  // a kernel's argument
  if (!is_name(callee) || before == "." || before == ">" || !body.variables(callee, at).empty()) return false;

  const std::vector<const Body*> known = definitions_of(callee);
  if (known.empty()) {
    const bool is_of_the_runtime = (callee.starts_with("cuda") && callee.size() > 4 && std::isupper(callee[4]) != 0) ||
                                   (callee.starts_with("hip") && callee.size() > 3 && std::isupper(callee[3]) != 0);
    return is_of_the_runtime ||
           is_among_words(callee, " min max printf fprintf assert if while switch sizeof ceil ceilf ");
  }
  const std::size_t number = items_of(body.code({opening + 1, at + 1})).size() - 1;
  return std::ranges::all_of(known, [&](const Body* function) { return takes_a_copy(*function, callee, number); });
}

/// Whether the variable at `at` is only read there. A use that is none of these may change it.
bool Constants::is_only_read(const Body& body, std::size_t at) {
  std::size_t next = body.token(at + 1) == "." ? at + 3 : at + 1;
  const auto is_call = [&](std::size_t opening) {
    const std::string& callee = body.token(opening - 1);
    return callee.empty() || is_name(callee) || is_among_words(callee, " > ] @ ") ||
           (callee == ")" && !is_plain_type(body.token(opening - 2)));
  };
  // "(t)" and "(c ? t : u)" are the variable itself, for all that is done to them.
  while (body.token(body.opening_around(at)) == "(" && !is_call(body.opening_around(at)) &&
         is_among_words(body.token(at - 1), " ( ? : ") && is_among_words(body.token(next), " ) : ")) {
    at = body.opening_around(at);
    next = body.closing(at) + 1;
  }
  const std::string& before = body.token(at - 1);
  const std::string& after = body.token(next);
  const std::string two_before = body.token(at - 2) + before;
  if (is_assignment(body, next) || is_among_words(two_before, " ++ -- >> ") || (before == "&" && two_before != "&&"))
    return false;

  constexpr std::string_view operators = " + - * / % < > ! | ^ ";
  if (is_among_words(before, operators) || is_among_words(after, operators) || is_among_words(after, " = ? & ") ||
      is_among_words(two_before, " && == != <= >= += -= *= /= %= ") ||
      (before == ")" && is_plain_type(body.token(at - 2))))
    return true;
  if (is_among_words(before, " ? : ") && is_among_words(after, " : ; ") && body.token(body.opening_around(at)) == "{") {
    const std::size_t start = body.start_of_statement(at);
    const std::size_t type = body.token(start) == "const" ? start + 1 : start;
    if (is_plain_type(body.token(type)) && body.token(type + 2) == "=") return true;
  }
  if (before == "=") {
    const std::string& type = body.token(at - 3);
    const bool is_designator = type == "." && is_among_words(body.token(at - 4), " { , ");
    return is_plain_type(type) || (is_among_words(type, " auto . ; { } ") && !is_designator);
  }
  if (is_in_launch_configuration(body, at)) return true;
  return is_among_words(before, " ( { [ , ") && is_among_words(after, " ) } ] , ") && is_passed_by_value(body, at);
}

bool Constants::may_be_written(const Body& body, const Body::Variable& variable) {
  const auto [known, is_new] = may_be_written_.try_emplace({&body, variable.at});
  if (is_new) {
    known->second =
        std::ranges::any_of(body.mentions(body.token(variable.at), {variable.at + 1, variable.scope.end}),
                            [&](std::size_t at) { return body.token(at - 1) != "." && !is_only_read(body, at); });
  }
  return known->second;
}

Constants::Value Constants::value_of(const Body& body, const std::vector<Body::Variable>& variables, std::size_t place,
                                     const Bound& bound) {
  Value agreed;
  for (const Body::Variable& variable : variables) {
    if (variable.type.empty() || variable.initial.begin >= variable.initial.end) return std::nullopt;
    if (!body.is_compiled_with({body.start_of_statement(variable.at), variable.initial.end}, place))
      return std::nullopt;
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
  return is_class(type) ? value_of(type, type.variables(name, type.code().size() - 1), 0, {}) : std::nullopt;
}

/// Namespaces are not told apart, so all of that name must agree.
Constants::Value Constants::global(const std::string& name) {
  Value agreed;
  for (const Body* body : definitions_of(name)) {
    const std::vector<Body::Variable> variables = body->variables(name, body->code().size());
    if (!std::ranges::all_of(variables, &Body::Variable::is_constant)) return std::nullopt;
    const Value value = value_of(*body, variables, 0, {});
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
  if (bound.contains(name) && variables.size() == 1 && variables.front().is_template_parameter) return bound.at(name);
  if (!variables.empty()) return value_of(body, variables, place, bound);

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
  if ((name == "min" || name == "max") && !definitions_of(name).empty()) return uncertain_token;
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
