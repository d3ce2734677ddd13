#include "analysis/source/reduction.hpp"

#include <algorithm>

#include "analysis/names/name.hpp"
#include "analysis/source/outline.hpp"

namespace regblame::analysis {
namespace {

enum class Fate {
  stays,     ///< it is not understood, or may be used without being named
  goes,      ///< no kernel's code depends on it
  if_named,  ///< it stays if what stays names it
  declared,  ///< a host function: if it is named, its declaration stays
};

using TokenSpan = std::span<const std::string>;
using Macros = std::multimap<std::string_view, const Definition*>;

bool has(TokenSpan words, std::string_view word) {
  return std::ranges::find(words, word) != words.end();
}

bool looks_like_a_macro(std::string_view word) {
  const auto is_lower = [](char c) { return c >= 'a' && c <= 'z'; };
  return is_name(word) && word.size() > 3 && std::ranges::none_of(word, is_lower);
}

/// What follows "template <...>".
TokenSpan without_template_header(TokenSpan words) {
  while (words.size() > 1 && words[0] == "template" && words[1] == "<") {
    std::size_t at = 1;
    int angle = 0;
    int round = 0;
    do {
      round += (words[at] == "(" ? 1 : 0) - (words[at] == ")" ? 1 : 0);
      if (round == 0) angle += (words[at] == "<" ? 1 : 0) - (words[at] == ">" ? 1 : 0);
    } while (++at < words.size() && angle > 0);
    words = words.subspan(at);
  }
  return words;
}

bool is_instantiation(TokenSpan words) {
  if (!words.empty() && words[0] == "extern") words = words.subspan(1);
  return words.size() > 1 && words[0] == "template" && words[1] != "<";
}

/// Whether a use of that macro is an explicit instantiation.
bool instantiates(const Definition& macro) {
  Strings body(std::ranges::find(macro.tokens, ")"), macro.tokens.end());
  std::erase(body, "\\");
  return !body.empty() && is_instantiation(TokenSpan(body).subspan(1)) && !has(body, "{");
}

/// One that only qualifies a function, as opposed to one that opens a namespace or is a statement.
bool is_qualifier(const std::string& word, const Macros& macros) {
  const auto [first, last] = macros.equal_range(word);
  return first != last && std::none_of(first, last, [](const auto& entry) {
           const Strings& body = entry.second->tokens;
           return has(body, "{") || has(body, "}") || has(body, ";") || has(body, "_Pragma");
         });
}

/// Whether `words` hold a comma outside all brackets, as a declaration of several names does.
bool declares_several(TokenSpan words) {
  int depth = 0;
  for (const std::string& word : words) {
    if (word == "(" || word == "{" || word == "<" || word == "[") ++depth;
    if (word == ")" || word == "}" || word == ">" || word == "]") --depth;
    if (word == "," && depth == 0) return true;
  }
  return false;
}

struct Item {
  Definition definition;
  std::string* text = nullptr;
  Fate fate = Fate::stays;
};

Fate fate_of_function(TokenSpan lead, const Item& item, const Macros& macros) {
  const Definition& definition = item.definition;
  const auto may_mean_device = [&](const std::string& word) {
    return word == "__device__" || word == "__global__" || word == "constexpr" || word == "consteval" ||
           word == "auto" || macros.contains(word) || looks_like_a_macro(word);
  };
  if (std::ranges::any_of(lead, may_mean_device) && !is_launching_function(definition)) return Fate::if_named;
  const bool is_member = lead.size() > 1 && (lead.back() == ":" || lead.back() == "~");
  if (!is_member) return definition.body < definition.end ? Fate::declared : Fate::if_named;
  // A constructor's list of members may hold braces of its own, and then the outline has it in parts.
  const std::size_t before_body = item.text->find_last_not_of(" \t\r\n", definition.body - 1);
  return (*item.text)[before_body] == ')' || definition.tokens.back() == ";" ? Fate::goes : Fate::if_named;
}

Fate fate_of(const Item& item, const Macros& macros) {
  const Definition& definition = item.definition;
  const TokenSpan all = definition.tokens;
  if (definition.is_macro()) return Fate::stays;
  if (is_instantiation(all) || all[0] == "static_assert") return Fate::goes;
  if (const auto macro = macros.find(all[0]); macro != macros.end() && instantiates(*macro->second))
    return has(all, "{") ? Fate::stays : Fate::goes;

  const TokenSpan words = without_template_header(all);
  const auto name = std::ranges::find(words, definition.name);
  if (name == words.end() || name == words.begin() || name + 1 == words.end()) return Fate::stays;
  TokenSpan lead(words.begin(), name);
  // A class is no macro, whatever it is called.
  Strings without_class(lead.begin(), lead.end());
  for (std::size_t at = 0; at + 2 < without_class.size(); ++at) {
    if (without_class[at + 1] == ":" && without_class[at + 2] == ":" && !macros.contains(without_class[at]))
      without_class[at] = "scope";
  }
  lead = without_class;
  const auto is_unknown_macro = [&](const std::string& word) {
    return (looks_like_a_macro(word) || macros.contains(word)) && !is_qualifier(word, macros);
  };
  if (definition.name == "operator" || !is_name(all[0]) || has(lead, "typedef") || has(lead, "enum") ||
      has(lead, "namespace") || std::ranges::any_of(lead, is_unknown_macro))
    return Fate::stays;

  const std::string& next = *(name + 1);
  if (lead.back() == "struct" || lead.back() == "class") {
    const std::size_t after = item.text->find_first_not_of(" \t\r\n", definition.end);
    const bool ends_there = all.back() == ";" || (after != std::string::npos && (*item.text)[after] == ';');
    return ends_there && next != "<" ? Fate::if_named : Fate::stays;
  }
  const bool is_pointer_to_function = next == "(" && name + 2 != words.end() && *(name + 2) == "*";
  if (next == "(" && !is_pointer_to_function) return fate_of_function(lead, item, macros);
  const bool is_plain = lead.back() != ":" && !has(lead, "struct") && !has(lead, "class") && !has(lead, "union");
  if (next == "<" && is_plain && has(words, "(")) return fate_of_function(lead, item, macros);
  const bool is_variable = next == "=" || next == "[" || next == ";";
  return is_variable && is_plain && !declares_several(words) ? Fate::if_named : Fate::stays;
}

/// Keeps line breaks, and the directives that reach past the blanked part.
void blank(std::string& text, std::size_t begin, std::size_t end) {
  const std::string part = text.substr(begin, end - begin);
  std::replace_if(
      text.begin() + static_cast<std::ptrdiff_t>(begin), text.begin() + static_cast<std::ptrdiff_t>(end),
      [](char c) { return c != '\n' && c != '\r'; }, '\0');
  const std::vector<Token> tokens = tokens_of(part);
  std::vector<std::span<const Token>> directives;
  int depth = 0;
  bool reaches_out = false;
  for (std::size_t at = 0; at + 1 < tokens.size(); ++at) {
    if (tokens[at].text != "#") continue;
    const std::string_view kind = tokens[at + 1].text;
    const std::span<const Token> line = directive(std::span(tokens).subspan(at));
    at += line.size() - 1;
    if (kind == "pragma" || kind == "include") continue;
    directives.push_back(line);
    if (kind.starts_with("if")) ++depth;
    if (kind == "define" || kind == "undef" || depth == 0) reaches_out = true;
    if (kind == "endif") --depth;
  }
  if (!reaches_out && depth == 0) return;
  for (const std::span<const Token> line : directives) {
    const std::string_view whole(line.front().text.begin(), line.back().text.end());
    text.replace(begin + static_cast<std::size_t>(whole.data() - part.data()), whole.size(), whole);
  }
}

/// Nothing with a pack, which can have any number.
std::optional<std::size_t> parameter_count(const Definition& function) {
  const auto name = std::ranges::find(function.tokens, function.name);
  std::string list;
  int depth = 0;
  for (auto token = std::find(name, function.tokens.end(), "("); token != function.tokens.end(); ++token) {
    depth += (*token == "(" ? 1 : 0) - (*token == ")" ? 1 : 0);
    if (depth == 0) break;
    list += *token;
  }
  if (list.empty() || contains(list, "...") || contains(list, "#") || list == "(void") return std::nullopt;
  return split_list(list.substr(1)).size();
}

/// From `words`, and from all that stays anyway.
std::set<std::string> names_needed(const std::vector<Item>& items, const Strings& words) {
  std::set<std::string> start(words.begin(), words.end());
  NameUses uses;
  for (const Item& item : items) {
    const Strings& tokens = item.definition.tokens;
    const auto end = item.fate == Fate::declared ? std::ranges::find(tokens, "{") : tokens.end();
    if (item.fate == Fate::stays && !item.definition.is_macro()) {
      start.insert(tokens.begin(), end);
    } else if (item.fate != Fate::goes) {
      uses.emplace(item.definition.name, TokenSpan(tokens.begin(), end));
    }
  }
  return names_reached(std::move(start), uses);
}

}  // namespace

Strings words_in_name(const std::string& symbol) {
  const KernelName name = parse_name(symbol);
  return split(name.leaf + "," + join(name.arguments, ","), "<>(),:#*& ");
}

bool can_be_named(const std::string& symbol) {
  return parse_name(symbol).positions.empty();
}

bool drop_other_overloads(SourceTexts& texts, const Kernels& kernels) {
  std::map<std::string, std::set<std::size_t>> wanted;
  for (const Kernel& kernel : kernels) {
    const KernelName name = parse_name(kernel.symbol);
    if (name.parameters.size() >= 2)
      wanted[name.leaf].insert(split_list(name.parameters.substr(1, name.parameters.size() - 2)).size());
  }
  std::map<std::string, std::vector<Item>> overloads;
  for (auto& [path, text] : texts) {
    for (Definition& definition : outline(text)) {
      if (wanted.contains(definition.name) && has(definition.tokens, "__global__") && definition.body < definition.end)
        overloads[definition.name].push_back({.definition = definition, .text = &text});
    }
  }
  bool some_remain = false;
  for (const auto& [leaf, items] : overloads) {
    const auto may_be_wanted = [&, &counts = wanted[leaf]](const Item& item) {
      const std::optional<std::size_t> count = parameter_count(item.definition);
      return !count || counts.contains(*count);
    };
    const auto kept = std::ranges::count_if(items, may_be_wanted);
    some_remain = some_remain || (items.size() > 1 && kept != 1);
    for (const Item& item : items) {
      if (kept > 0 && !may_be_wanted(item)) blank(*item.text, item.definition.begin, item.definition.end);
    }
  }
  for (auto& [path, text] : texts) std::erase(text, '\0');
  return some_remain;
}

std::string line_that_keeps(const Kernels& kernels, bool has_overloads) {
  Strings addresses;
  for (const Kernel& kernel : kernels) {
    const KernelName name = parse_name(kernel.symbol);
    const std::string cast = has_overloads ? "(void (*)" + name.parameters + ")" : "";
    addresses.push_back("(void*)" + cast + "&" + plain_name(name.readable));
  }
  return "void* regblame_kept[] = {" + join(addresses, ", ") + "};\n";
}

void reduce_sources(std::vector<SourceTexts>& versions, const Strings& words) {
  std::vector<Item> items;
  for (SourceTexts& texts : versions) {
    for (auto& [path, text] : texts) {
      for (Definition& definition : outline(text))
        items.push_back({.definition = std::move(definition), .text = &text});
    }
  }
  Macros macros;
  for (const Item& item : items) {
    if (item.definition.is_macro()) macros.emplace(item.definition.name, &item.definition);
  }
  for (Item& item : items) item.fate = fate_of(item, macros);
  const std::set<std::string> needed = names_needed(items, words);

  std::set<std::string*> changed;
  for (const Item& item : items) {
    const Definition& definition = item.definition;
    const bool is_reached = item.fate != Fate::goes && needed.contains(definition.name);
    if (item.fate == Fate::stays || (item.fate == Fate::if_named && is_reached)) continue;
    changed.insert(item.text);
    if (is_reached) {
      blank(*item.text, definition.body, definition.end);
      (*item.text)[definition.body] = ';';
    } else {
      blank(*item.text, definition.begin, definition.end);
    }
  }
  for (std::string* const text : changed) std::erase(*text, '\0');
}

}  // namespace regblame::analysis
