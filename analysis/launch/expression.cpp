#include "analysis/launch/expression.hpp"

#include <algorithm>
#include <charconv>
#include <map>

#include "analysis/source/outline.hpp"

namespace regblame::analysis {
namespace {

using Value = std::optional<Extent>;

constexpr std::int64_t largest_value = (std::int64_t{1} << 31) - 1;

Value number(MetricValue value) {
  if (!value || *value < 0 || *value > largest_value) return std::nullopt;
  return Extent{.sizes = {*value, 1, 1}};
}

MetricValue as_number(const Value& value) {
  return value && !value->is_dim3 ? MetricValue(value->sizes[0]) : std::nullopt;
}

MetricValue literal(const std::string& token) {
  std::string digits = replace_all(lowercase(token), "'", "");
  digits.resize(digits.find_last_not_of("ulz") + 1);
  int base = digits.size() > 1 && digits[0] == '0' ? 8 : 10;
  if (digits.starts_with("0x") || digits.starts_with("0b")) {
    base = digits[1] == 'x' ? 16 : 2;
    digits.erase(0, 2);
  }
  std::int64_t value = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value, base);
  return error == std::errc() && end == digits.data() + digits.size() ? MetricValue(value) : std::nullopt;
}

MetricValue size_of(const std::string& type) {
  static const std::map<std::string, std::int64_t> sizes{
      {"char", 1},         {"unsigned char", 1}, {"int8_t", 1},    {"uint8_t", 1},  {"bool", 1},
      {"short", 2},        {"int16_t", 2},       {"uint16_t", 2},  {"half", 2},     {"__half", 2},
      {"nv_bfloat16", 2},  {"__nv_bfloat16", 2}, {"int", 4},       {"unsigned", 4}, {"int32_t", 4},
      {"unsigned int", 4}, {"uint32_t", 4},      {"float", 4},     {"half2", 4},    {"__half2", 4},
      {"long", 8},         {"unsigned long", 8}, {"long long", 8}, {"int64_t", 8},  {"uint64_t", 8},
      {"size_t", 8},       {"double", 8},        {"float2", 8},    {"int2", 8},     {"float4", 16},
      {"int4", 16},        {"uint4", 16},        {"double2", 16}};
  return sizes.contains(type) ? MetricValue(sizes.at(type)) : std::nullopt;
}

MetricValue combined(std::string_view sign, MetricValue left, MetricValue right) {
  if (sign == "&&" && (left == 0 || right == 0)) return 0;
  if (sign == "||" && (left > 0 || right > 0)) return 1;
  if (!left || !right) return std::nullopt;
  const std::int64_t a = *left;
  const std::int64_t b = *right;
  if ((sign == "/" || sign == "%") && b == 0) return std::nullopt;
  if ((sign == "<<" || sign == ">>") && b > 31) return std::nullopt;
  if (sign == "&&") return 1;
  if (sign == "||") return 0;
  if (sign == "+") return a + b;
  if (sign == "-") return a - b;
  if (sign == "*") return a * b;
  if (sign == "/") return a / b;
  if (sign == "%") return a % b;
  if (sign == "<<") return a << b;
  if (sign == ">>") return a >> b;
  if (sign == "&") return a & b;
  if (sign == "|") return a | b;
  if (sign == "^") return a ^ b;
  const bool holds = (a < b && contains(sign, "<")) || (a > b && contains(sign, ">")) ||
                     (sign == "!=" ? a != b : a == b && sign.ends_with('='));
  return holds ? 1 : 0;
}

/// From 1, which binds least; 0 for what is no binary operator.
int precedence_of(const std::string& sign) {
  static const std::map<std::string, int> table{{"||", 1}, {"&&", 2}, {"|", 3}, {"^", 4},  {"&", 5},  {"==", 6},
                                                {"!=", 6}, {"<", 7},  {">", 7}, {"<=", 7}, {">=", 7}, {"<<", 8},
                                                {">>", 8}, {"+", 9},  {"-", 9}, {"*", 10}, {"/", 10}, {"%", 10}};
  return table.contains(sign) ? table.at(sign) : 0;
}

/// And not a shift, or the "<" of "a < b ? a : b, c > d".
bool opens_template_arguments(Code code, std::size_t at) {
  if (code[at] != "<" || at == 0 || !is_name(code[at - 1])) return false;
  const std::size_t close = closing_of(code, at);
  return close < code.size() && code[at + 1] != "<" && code[at + 1] != "=" &&
         std::ranges::count(code.subspan(at, close - at), "?") == 0;
}

class Evaluator {
 public:
  Evaluator(Code code, const Names& names, int depth) : code_(code), names_(names), depth_(depth) {}

  Value run() {
    constexpr int deepest = 48;
    constexpr std::size_t longest = 4096;
    if (depth_ > deepest || code_.size() > longest) return std::nullopt;
    const Value condition = binary(1);
    if (is_lost_) return std::nullopt;
    if (at_ == code_.size()) return condition;
    return peek() == "?" ? choice(as_number(condition)) : std::nullopt;
  }

 private:
  const std::string& peek(std::size_t ahead = 0) const {
    static const std::string nothing;
    return at_ + ahead < code_.size() ? code_[at_ + ahead] : nothing;
  }

  Value inner(Code code) const { return Evaluator(code, names_, depth_ + 1).run(); }

  Value lost() {
    is_lost_ = true;
    at_ = code_.size();
    return std::nullopt;
  }

  /// What lies inside the bracket that comes next.
  Code bracketed() {
    const std::size_t close = closing_of(code_, at_);
    if (close == code_.size()) {
      lost();
      return {};
    }
    const Code inside = code_.subspan(at_ + 1, close - at_ - 1);
    at_ = close + 1;
    return inside;
  }

  Value choice(MetricValue condition) {
    const std::size_t start = ++at_;
    for (int open = 1; at_ < code_.size(); ++at_) {
      if (peek() == ":" && peek(1) == ":") {
        ++at_;
      } else if (peek() == "?") {
        ++open;
      } else if (peek() == ":" && --open == 0) {
        break;
      }
    }
    if (!condition || at_ >= code_.size()) return std::nullopt;
    return inner(*condition != 0 ? code_.subspan(start, at_ - start) : code_.subspan(at_ + 1));
  }

  Value binary(int least) {
    Value left = unary();
    while (true) {
      const std::string sign = !peek(1).empty() && precedence_of(peek() + peek(1)) > 0 ? peek() + peek(1) : peek();
      const int precedence = precedence_of(sign);
      if (precedence < least) return left;
      at_ += sign.size();
      left = number(combined(sign, as_number(left), as_number(binary(precedence + 1))));
    }
  }

  std::string type_in(Code code) const {
    Strings words;
    std::ranges::copy_if(code, std::back_inserter(words),
                         [](const std::string& word) { return word != "const" && word != "std" && word != ":"; });
    return words.size() == 1 ? names_.type(words.front()) : join(words, " ");
  }

  Value unary() {
    std::string signs;
    while (peek() == "!" || peek() == "+" || (peek() == "(" && is_cast())) {
      signs += peek();
      if (peek() == "(") {
        bracketed();
      } else {
        ++at_;
      }
    }
    Value value = primary();
    while (peek() == "." && value && value->is_dim3 && peek(1).size() == 1 && contains("xyz", peek(1))) {
      value = number(value->sizes.at(static_cast<std::size_t>(peek(1)[0] - 'x')));
      at_ += 2;
    }
    for (const char sign : signs) {
      const MetricValue operand = as_number(value);
      value = number(sign == '!' && operand ? MetricValue(*operand == 0 ? 1 : 0) : operand);
    }
    return value;
  }

  bool is_cast() const {
    const std::size_t close = closing_of(code_, at_);
    return close + 1 < code_.size() && is_integer_type(type_in(code_.subspan(at_ + 1, close - at_ - 1)));
  }

  Value dim3_of(Code arguments) const {
    const std::vector<Code> items = items_of(arguments);
    Extent extent{.sizes = {1, 1, 1}, .is_dim3 = true};
    for (std::size_t axis = 0; axis < items.size(); ++axis) {
      const Value size = inner(items[axis]);
      if (size && size->is_dim3 && items.size() == 1) return size;
      if (!size || size->is_dim3 || axis >= extent.sizes.size()) return std::nullopt;
      extent.sizes.at(axis) = size->sizes[0];
    }
    return extent;
  }

  Value call(const std::string& name, Code arguments) const {
    if (name == "dim3") return dim3_of(arguments);
    if (name == "sizeof") return number(size_of(type_in(arguments)));
    if (is_integer_type(names_.type(name))) return number(as_number(inner(arguments)));
    const std::vector<Code> items = items_of(arguments);
    if ((name != "min" && name != "max") || items.size() != 2 || names_.type(name) != name) return std::nullopt;
    const MetricValue one = as_number(inner(items[0]));
    const MetricValue other = as_number(inner(items[1]));
    if (!one || !other) return std::nullopt;
    return number(name == "min" ? std::min(*one, *other) : std::max(*one, *other));
  }

  Value primary() {
    if (peek() == "(") return inner(bracketed());
    if (peek() == "{") return dim3_of(bracketed());
    if (peek().empty() || !is_word_character(peek()[0])) return lost();
    std::string name = code_[at_++];
    if (is_digit(name[0])) return number(literal(name));
    if (name == "true" || name == "false") return number(name == "true" ? 1 : 0);
    for (; peek() == ":" && peek(1) == ":" && !peek(2).empty(); at_ += 3)
      name = name == "std" ? peek(2) : name + "::" + peek(2);
    if (name == "static_cast" && peek() == "<") name = type_in(bracketed());
    if (peek() == "(" || peek() == "{") return call(name, bracketed());
    return names_.value(name);
  }

  Code code_;
  const Names& names_;
  int depth_;
  std::size_t at_ = 0;
  bool is_lost_ = false;
};

}  // namespace

std::optional<Extent> evaluate(Code code, const Names& names) {
  return Evaluator(code, names, 0).run();
}

MetricValue evaluate_number(Code code, const Names& names) {
  return as_number(evaluate(code, names));
}

bool is_integer_type(const std::string& type) {
  const Strings known{"int",  "unsigned", "signed",   "long",    "size_t",  "ptrdiff_t",
                      "uint", "int32_t",  "uint32_t", "int64_t", "uint64_t"};
  const Strings words = split(type, " ");
  return !words.empty() &&
         std::ranges::all_of(words, [&](const std::string& word) { return std::ranges::count(known, word) > 0; });
}

std::size_t closing_of(Code code, std::size_t open) {
  const bool is_angle = code[open] == "<";
  int depth = 0;
  int angles = 0;
  for (std::size_t at = open; at < code.size(); ++at) {
    const std::string& token = code[at];
    if (token == "(" || token == "{" || token == "[") ++depth;
    if (token == ")" || token == "}" || token == "]") --depth;
    if (is_angle && (depth < 0 || token == ";")) break;
    if (is_angle && depth == 0 && token == "<") ++angles;
    if (is_angle && depth == 0 && token == ">") --angles;
    if (depth == 0 && angles == 0) return at;
  }
  return code.size();
}

std::vector<Code> items_of(Code code) {
  std::vector<Code> items;
  std::size_t start = 0;
  for (std::size_t at = 0; at < code.size(); ++at) {
    const std::string& token = code[at];
    if (token == "(" || token == "{" || token == "[" || opens_template_arguments(code, at)) at = closing_of(code, at);
    if (token != ",") continue;
    items.push_back(code.subspan(start, at - start));
    start = at + 1;
  }
  if (start < code.size()) items.push_back(code.subspan(start));
  return items;
}

}  // namespace regblame::analysis
