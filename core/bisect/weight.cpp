#include "core/bisect/weight.hpp"

#include <algorithm>

namespace regblame::core {
namespace {

/// Whether it only puts one name for another.
bool is_renaming(const Piece& piece) {
  return std::ranges::equal(piece.removed, piece.added,
                            [](const std::string& one, const std::string& other) {
                              return one == other || (is_name(one) && is_name(other));
                            }) &&
         declared_in(piece.added).empty();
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
  return piece.added.size() > 1 && piece.added[1] == "include";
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

Weight weight_of(const Patch& patch, std::size_t number, Nearness nearness) {
  const Piece& piece = patch.pieces()[number];
  if (is_renaming(piece) || only_moves_braces(piece) || only_includes(piece) || only_asserts(piece) ||
      only_adds_parameters(piece) || drops_a_function(patch, piece))
    return Weight::none;
  if (drops_a_declaration(piece) || (piece.added.empty() && piece.in_signature)) return Weight::slight;
  const bool is_whole_definition = piece.in_signature && piece.added.back() == "}";
  if (is_whole_definition && nearness != Nearness::unrelated) return Weight::full;
  if (nearness == Nearness::in_its_code) return only_adds_items(piece) ? Weight::some : Weight::full;
  return piece.in_signature ? Weight::some : Weight::slight;
}

}  // namespace regblame::core
