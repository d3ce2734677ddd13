#include "analysis/hunks/weight.hpp"

#include <algorithm>

namespace regblame::analysis {
namespace {

/// With only the last part of each qualified name or member.
Strings without_qualifiers(const Strings& tokens) {
  Strings plain;
  for (const std::string& token : tokens) {
    for (const Strings& separator : {Strings{"."}, Strings{":", ":"}}) {
      if (!is_name(token) || plain.size() <= separator.size()) continue;
      const auto start = plain.end() - std::ssize(separator);
      if (std::equal(start, plain.end(), separator.begin()) && is_name(*(start - 1)))
        plain.erase(start - 1, plain.end());
    }
    plain.push_back(token);
  }
  return plain;
}

/// Whether it only puts one name for another. In a declaration that must be the declared name: another is its type.
bool is_renaming(const Edit& edit) {
  const std::set<std::string> declared = declared_in(edit.added);
  return std::ranges::equal(edit.removed, edit.added, [&](const std::string& one, const std::string& other) {
    return one == other || (is_name(one) && is_name(other) && (declared.empty() || declared.contains(other)));
  });
}

/// Such as the end of a new loop.
bool only_moves_braces(const Edit& edit) {
  const auto is_brace = [](const std::string& token) { return token == "{" || token == "}"; };
  return std::ranges::all_of(edit.removed, is_brace) && std::ranges::all_of(edit.added, is_brace);
}

/// To a list of parameters or of arguments.
bool only_adds_items(const Edit& edit) {
  const auto [old_rest, new_rest] = std::ranges::mismatch(edit.removed, edit.added);
  const bool adds_at_one_place =
      edit.added.end() - new_rest > edit.removed.end() - old_rest &&
      std::equal(old_rest, edit.removed.end(), edit.added.end() - (edit.removed.end() - old_rest));
  return !edit.removed.empty() && adds_at_one_place && *new_rest == ",";
}

bool only_includes(const Edit& edit) {
  return edit.removed.empty() && edit.added.size() > 1 && edit.added[1] == "include";
}

bool has_more(const Edit& edit, const std::string& token) {
  return std::ranges::count(edit.added, token) > std::ranges::count(edit.removed, token);
}

/// Whether another edit takes away the declaration of the old name, or declares the new one in the same function.
bool was_renamed(const Patch& patch, const Edit& user, const std::string& old_name, const std::string& new_name) {
  return std::ranges::any_of(patch.edits(), [&](const Edit& other) {
    const auto only_in = [](const std::string& name, const Strings& one, const Strings& another) {
      return std::ranges::count(one, name) > 0 && declared_in(one).contains(name) &&
             !declared_in(another).contains(name);
    };
    const bool is_nearby = other.file == user.file && other.scope == user.scope;
    const bool is_in_sight = is_nearby || other.scope == old_name || other.in_signature;
    return &other != &user && ((is_in_sight && only_in(old_name, other.removed, other.added)) ||
                               (is_nearby && !other.in_signature && only_in(new_name, other.added, other.removed)));
  });
}

bool only_asserts(const Edit& edit) {
  return !edit.added.empty() && edit.added[0] == "static_assert" && std::ranges::count(edit.added, ";") <= 1;
}

/// One of which no overload is left, so that no call can come to mean another.
bool drops_a_function(const Patch& patch, const Edit& edit) {
  return edit.added.empty() && std::ranges::any_of(patch.old_definitions(), [&](const Definition& old) {
           return !std::ranges::search(edit.removed, old.tokens).empty() && old.tokens.back() == "}" &&
                  std::ranges::count(patch.new_definitions(), old.name, &Definition::name) == 0;
         });
}

}  // namespace

bool drops_a_declaration(const Edit& edit) {
  return edit.added.empty() && !edit.in_signature && !declared_in(edit.removed).empty() &&
         std::ranges::count(edit.removed, ";") <= std::ssize(declared_in(edit.removed)) &&
         std::ranges::count(edit.removed, "{") == 0;
}

bool only_adds_parameters(const Edit& edit) {
  return edit.in_signature && only_adds_items(edit) && std::ranges::count(edit.added, "__launch_bounds__") == 0;
}

bool only_follows_a_renaming(const Patch& patch, const Edit& edit) {
  const auto is_the_same = [&](const std::string& one, const std::string& other) {
    return one == other || (is_name(one) && is_name(other) && was_renamed(patch, edit, one, other));
  };
  const Strings before = without_qualifiers(edit.removed);
  const Strings after = without_qualifiers(edit.added);
  return before != after && std::ranges::equal(before, after, is_the_same);
}

bool adds_work(const Edit& edit, Nearness nearness) {
  if (edit.in_signature || nearness == Nearness::unrelated) return false;
  const bool computes_an_argument = nearness == Nearness::in_its_code && only_adds_items(edit) && has_more(edit, "(");
  return has_more(edit, "for") || has_more(edit, "while") || computes_an_argument;
}

Weight weight_of(const Patch& patch, std::size_t number, Nearness nearness) {
  const Edit& edit = patch.edits()[number];
  if (is_renaming(edit) || only_moves_braces(edit) || only_includes(edit) || only_asserts(edit) ||
      only_adds_parameters(edit) || drops_a_function(patch, edit))
    return Weight::none;
  if (adds_work(edit, nearness)) return Weight::full;
  if (drops_a_declaration(edit) || (edit.added.empty() && edit.in_signature)) return Weight::slight;
  const bool is_whole_definition = edit.in_signature && edit.added.back() == "}";
  if (is_whole_definition && nearness != Nearness::unrelated) return Weight::full;
  if (nearness == Nearness::in_its_code) return only_adds_items(edit) ? Weight::slight : Weight::full;
  return edit.in_signature && !edit.scope.empty() ? Weight::some : Weight::slight;
}

}  // namespace regblame::analysis
