#include "model/kernel_name.hpp"

#define HAVE_DECL_BASENAME 1  // or libiberty declares its own, against glibc's
#include <libiberty/demangle.h>

#include <algorithm>
#include <stdexcept>

namespace regblame::inline model {
namespace {

using Targets = std::span<const Target* const>;

constexpr std::size_t npos = std::string_view::npos;
constexpr std::string_view line_mark = " at line ";

std::string_view plain_symbol(std::string_view symbol, Targets targets) {
  for (const Target* target : targets) symbol = target->plain_symbol(symbol);
  return symbol;
}

std::string demangle(std::string_view symbol) {
  // The demangler keeps its work on the stack, and back-references let a short symbol grow without bound.
  constexpr std::size_t longest_symbol = 16000;
  constexpr std::size_t longest_name = std::size_t{1} << 20;
  std::string mangled(symbol);
  if (!mangled.starts_with("_Z") || mangled.size() > longest_symbol) return mangled;
  std::string name;
  const auto append = [](const char* piece, std::size_t size, void* target) {
    if (static_cast<std::string*>(target)->append(piece, size).size() > longest_name) throw std::length_error("name");
  };
  try {
    const int options = DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP | DMGL_NO_RECURSE_LIMIT;
    if (cplus_demangle_v3_callback(mangled.c_str(), options, append, &name) != 0) return name;
  } catch (const std::length_error&) {
    return mangled;
  }
  return mangled;
}

bool is_unstable_scope(std::string_view word, Targets targets) {
  if (word.starts_with("_GLOBAL__N_") || word == "__cxx11") return true;
  return std::ranges::any_of(targets, [&](const Target* target) { return target->is_unstable_scope(word); });
}

std::string stabilise(std::string_view demangled, Targets targets) {
  const std::string text = replace_all(demangled, "(anonymous namespace)::", "");
  std::string stable;
  for (std::size_t at = 0; at < text.size();) {
    std::size_t end = at;
    while (end < text.size() && is_word_character(text[end])) ++end;
    std::string_view word(text.data() + at, end - at);
    if (word.empty()) {
      if (text[at] != ' ' || text[at + 1] != '>') stable += text[at];
      ++at;
    } else if (text.compare(end, 2, "::") == 0 && is_unstable_scope(word, targets)) {
      at = end + 2;
    } else {
      const std::size_t suffix = word.find_first_not_of("0123456789");  // 4ul
      if (suffix > 0 && word.find_first_not_of("ul", suffix) == npos) word = word.substr(0, suffix);
      stable += word;
      at = end;
    }
  }
  return stable;
}

/// Follows nesting a character at a time, in either direction. Inside parentheses < and > may be operators.
class Nesting {
 public:
  void step(char c, int direction) {
    if (c == '(' || c == '{' || c == '[') round_ += direction;
    if (c == ')' || c == '}' || c == ']') round_ -= direction;
    if (round_ == 0 && c == '<') angle_ += direction;
    if (round_ == 0 && c == '>') angle_ -= direction;
  }
  bool outside() const { return round_ == 0 && angle_ == 0; }

 private:
  int round_ = 0;
  int angle_ = 0;
};

/// Where the bracket that ends `text` was opened.
std::size_t opening_bracket(std::string_view text) {
  Nesting nesting;
  for (std::size_t at = text.size(); at-- > 0;) {
    nesting.step(text[at], -1);
    if (nesting.outside()) return at;
  }
  return npos;
}

std::size_t after_last_outside(std::string_view text, char wanted) {
  Nesting nesting;
  for (std::size_t at = text.size(); at-- > 0;) {
    nesting.step(text[at], -1);
    if (nesting.outside() && text[at] == wanted) return at + 1;
  }
  return 0;
}

/// "run(float*)::{lambda(int)#2}" becomes "run::lambda#2".
std::string with_short_lambdas(std::string_view text) {
  std::string shown;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text.substr(at).starts_with("::")) {
      if (shown.ends_with(") const")) shown.resize(shown.size() - 6);
      if (shown.ends_with(')')) shown.resize(std::min(opening_bracket(shown), shown.size()));
    }
    shown += text[at];
    if (text[at] != '}') continue;
    const std::size_t open = opening_bracket(shown);
    const std::size_t mark = shown.rfind('#');
    if (open != npos && mark != npos && mark > open && shown.compare(open, 7, "{lambda") == 0) {
      shown.pop_back();
      shown.replace(open, mark - open, "lambda");
    }
  }
  return shown;
}

KernelName parse_cpp(std::string_view symbol, Targets targets) {
  const std::string text = stabilise(demangle(plain_symbol(symbol, targets)), targets);
  KernelName name;
  std::string_view head = text;
  if (const std::size_t open = text.ends_with(')') ? opening_bracket(text) : npos; open != npos && open > 0) {
    name.parameters = text.substr(open);
    head = head.substr(0, open);
    if (head.ends_with('>')) head.remove_prefix(after_last_outside(head, ' '));  // a return type, in a demangled log
  }
  name.signature = std::string(head) + name.parameters;
  name.base = name.readable = with_short_lambdas(head);
  if (const std::size_t open = name.base.ends_with('>') ? opening_bracket(name.base) : npos; open != npos && open > 0) {
    name.arguments = split_list(std::string_view(name.base).substr(open + 1, name.base.size() - open - 2));
    name.base.resize(open);
  }
  name.leaf = name.base.substr(after_last_outside(name.base, ':'));
  for (std::size_t at = 0; (at = head.find('#', at)) != npos;) {
    ++at;
    name.positions.push_back(to_integer(head.substr(at, head.find_first_not_of("0123456789", at) - at)).value_or(0));
  }
  return name;
}

KernelName name_of_loop(const LoopSymbol& loop, Targets targets) {
  KernelName name = parse_cpp(loop.function, targets);
  const std::string where = ", " + loop.kind + std::string(line_mark) + std::to_string(loop.line);
  name.readable += where;
  name.signature += where;
  name.positions = {loop.line};
  name.is_positioned_by_line = true;
  return name;
}

}  // namespace

KernelName read_symbol(std::string_view symbol, Targets targets) {
  for (const Target* target : targets) {
    if (const auto loop = target->loop_in(symbol)) return name_of_loop(*loop, targets);
  }
  KernelName name = parse_cpp(symbol, targets);
  const bool fortran =
      name.signature == symbol && symbol.size() > 1 && symbol.ends_with('_') && !symbol.starts_with('_');
  if (fortran) name.readable = name.base = name.leaf = symbol.substr(0, symbol.size() - 1);
  return name;
}

std::string plain_name(std::string_view readable) {
  std::string plain;
  for (const char c : readable) {
    plain += c;
    const std::size_t open = c == ')' ? opening_bracket(plain) : npos;
    if (open == npos || open == 0 || plain[open - 1] != '&') continue;
    // &(void f<int>(char*))
    std::string_view function = std::string_view(plain).substr(open + 1, plain.size() - open - 2);
    if (function.ends_with(')')) function = function.substr(0, opening_bracket(function));
    plain.replace(open - 1, npos, std::string(function.substr(after_last_outside(function, ' '))));
  }
  return replace_all(replace_all(replace_all(plain, "<&", "<"), ", &", ", "), ", >", ">");
}

std::string without_positions(std::string_view name) {
  std::string bare;
  for (const char c : name) {
    if (!is_digit(c) || !(bare.ends_with('#') || bare.ends_with(line_mark))) bare += c;
  }
  return bare;
}

Strings split_list(std::string_view list) {
  Strings items;
  Nesting nesting;
  std::size_t start = 0;
  for (std::size_t at = 0; at <= list.size() && !list.empty(); ++at) {
    if (at < list.size()) nesting.step(list[at], 1);
    if (at < list.size() && (list[at] != ',' || !nesting.outside())) continue;
    items.emplace_back(trim(list.substr(start, at - start)));
    start = at + 1;
  }
  return items;
}

}  // namespace regblame::model
