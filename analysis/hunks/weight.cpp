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
bool is_renaming(const Piece& piece) {
  const std::set<std::string> declared = declared_in(piece.added);
  return std::ranges::equal(piece.removed, piece.added, [&](const std::string& one, const std::string& other) {
    return one == other || (is_name(one) && is_name(other) && (declared.empty() || declared.contains(other)));
  });
}

/// Such as the end of a new loop.
bool only_moves_braces(const Piece& piece) {
  const auto is_brace = [](const std::string& token) { return token == "{" || token == "}"; };
  return std::ranges::all_of(piece.removed, is_brace) && std::ranges::all_of(piece.added, is_brace);
}

/// To a list of parameters or of arguments.
bool only_adds_items(const Piece& piece) {
  const auto [old_rest, new_rest] = std::ranges::mismatch(piece.removed, piece.added);
  const bool adds_at_one_place =
      piece.added.end() - new_rest > piece.removed.end() - old_rest &&
      std::equal(old_rest, piece.removed.end(), piece.added.end() - (piece.removed.end() - old_rest));
  return !piece.removed.empty() && adds_at_one_place && *new_rest == ",";
}

bool only_includes(const Piece& piece) {
  return piece.removed.empty() && piece.added.size() > 1 && piece.added[1] == "include";
}

bool has_more(const Piece& piece, const std::string& token) {
  return std::ranges::count(piece.added, token) > std::ranges::count(piece.removed, token);
}

/// Whether another piece takes away the declaration of the old name, or declares the new one in the same function.
bool was_renamed(const Patch& patch, const Piece& user, const std::string& old_name, const std::string& new_name) {
  return std::ranges::any_of(patch.pieces(), [&](const Piece& other) {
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

bool only_asserts(const Piece& piece) {
  return !piece.added.empty() && piece.added[0] == "static_assert" && std::ranges::count(piece.added, ";") <= 1;
}

/// One of which no overload is left, so that no call can come to mean another.
bool drops_a_function(const Patch& patch, const Piece& piece) {
  return piece.added.empty() && std::ranges::any_of(patch.old_definitions(), [&](const Definition& old) {
           return !std::ranges::search(piece.removed, old.tokens).empty() && old.tokens.back() == "}" &&
                  std::ranges::count(patch.new_definitions(), old.name, &Definition::name) == 0;
         });
}

}  // namespace

bool drops_a_declaration(const Piece& piece) {
  return piece.added.empty() && !piece.in_signature && !declared_in(piece.removed).empty() &&
         std::ranges::count(piece.removed, ";") <= std::ssize(declared_in(piece.removed)) &&
         std::ranges::count(piece.removed, "{") == 0;
}

bool only_adds_parameters(const Piece& piece) {
  return piece.in_signature && only_adds_items(piece) && std::ranges::count(piece.added, "__launch_bounds__") == 0;
}

bool only_follows_a_renaming(const Patch& patch, const Piece& piece) {
  const auto is_the_same = [&](const std::string& one, const std::string& other) {
    return one == other || (is_name(one) && is_name(other) && was_renamed(patch, piece, one, other));
  };
  const Strings before = without_qualifiers(piece.removed);
  const Strings after = without_qualifiers(piece.added);
  return before != after && std::ranges::equal(before, after, is_the_same);
}

bool adds_work(const Piece& piece, Nearness nearness) {
  if (piece.in_signature || nearness == Nearness::unrelated) return false;
  const bool computes_an_argument = nearness == Nearness::in_its_code && only_adds_items(piece) && has_more(piece, "(");
  return has_more(piece, "for") || has_more(piece, "while") || computes_an_argument;
}

Weight weight_of(const Patch& patch, std::size_t number, Nearness nearness) {
  const Piece& piece = patch.pieces()[number];
  if (is_renaming(piece) || only_moves_braces(piece) || only_includes(piece) || only_asserts(piece) ||
      only_adds_parameters(piece) || drops_a_function(patch, piece))
    return Weight::none;
  if (adds_work(piece, nearness)) return Weight::full;
  if (drops_a_declaration(piece) || (piece.added.empty() && piece.in_signature)) return Weight::slight;
  const bool is_whole_definition = piece.in_signature && piece.added.back() == "}";
  if (is_whole_definition && nearness != Nearness::unrelated) return Weight::full;
  if (nearness == Nearness::in_its_code) return only_adds_items(piece) ? Weight::slight : Weight::full;
  return piece.in_signature && !piece.scope.empty() ? Weight::some : Weight::slight;
}

}  // namespace regblame::analysis
