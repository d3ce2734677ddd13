#include "analysis/hunks/needs.hpp"

#include <algorithm>
#include <array>

namespace regblame::analysis {
namespace {

using Words = std::set<std::string>;

bool mentions(const Strings& tokens, const std::string& word) {
  return std::ranges::find(tokens, word) != tokens.end();
}

/// How many more braces, parentheses, conditions and comments a piece leaves open than before.
std::array<std::ptrdiff_t, 4> openings(const Piece& piece) {
  std::array<std::ptrdiff_t, 4> open{0, 0, 0, piece.opened_comments};
  for (const auto& [tokens, sign] : {std::pair(&piece.added, 1), std::pair(&piece.removed, -1)}) {
    bool is_directive = false;
    for (const std::string& token : *tokens) {
      if (token == "{" || token == "}") open[0] += token == "{" ? sign : -sign;
      if (token == "(" || token == ")") open[1] += token == "(" ? sign : -sign;
      if (is_directive && token.starts_with("if")) open[2] += sign;
      if (is_directive && token == "endif") open[2] -= sign;
      is_directive = token == "#";
    }
  }
  return open;
}

Words names_of(const std::vector<Definition>& definitions) {
  Words names;
  for (const Definition& definition : definitions) names.insert(definition.name);
  return names;
}

/// Whether a signature changed in a way that its callers must follow.
bool changes_calls(const Piece& piece) {
  return piece.in_signature &&
         (std::ranges::count(piece.removed, ",") != std::ranges::count(piece.added, ",") ||
          mentions(piece.removed, "(") || mentions(piece.added, "(") || mentions(piece.added, "template"));
}

bool has_any(const Words& lines, const std::string& path, std::size_t start, std::size_t count) {
  for (std::size_t line = start + 1; line <= start + count; ++line) {
    if (lines.contains(path + ":" + std::to_string(line))) return true;
  }
  return false;
}

Selection reach(Selection from, const std::vector<Selection>& edges, const Selection& within) {
  std::vector<std::size_t> waiting(from.begin(), from.end());
  while (!waiting.empty()) {
    const std::size_t piece = waiting.back();
    waiting.pop_back();
    for (const std::size_t next : edges[piece]) {
      if (within.contains(next) && from.insert(next).second) waiting.push_back(next);
    }
  }
  return from;
}

}  // namespace

Needs::Needs(const Patch& patch) : needs_(patch.pieces().size()), needed_by_(patch.pieces().size()) {
  add_balances(patch);
  add_names(patch);
  add_moves(patch);
}

void Needs::add(std::size_t piece, std::size_t needed) {
  needs_[piece].insert(needed);
  needed_by_[needed].insert(piece);
}

/// A piece that opens a bracket or an #if goes with the one that closes it.
void Needs::add_balances(const Patch& patch) {
  std::array<std::ptrdiff_t, 4> open{};
  std::array<std::size_t, 4> first{};
  for (std::size_t number = 0; number < patch.pieces().size(); ++number) {
    const Piece& piece = patch.pieces()[number];
    const std::array<std::ptrdiff_t, 4> steps = openings(piece);
    for (std::size_t kind = 0; kind < steps.size(); ++kind) {
      if (steps[kind] == 0) continue;
      if (open[kind] == 0 || patch.pieces()[first[kind]].file != piece.file) {
        first[kind] = number;
        open[kind] = 0;
      }
      add(number, first[kind]);
      add(first[kind], number);
      open[kind] += steps[kind];
    }
  }
}

void Needs::add_names(const Patch& patch) {
  const std::vector<Piece>& pieces = patch.pieces();
  const Words old_names = names_of(patch.old_definitions());
  const Words new_names = names_of(patch.new_definitions());
  std::map<std::string, Selection> adding;
  std::map<std::string, Selection> removing;
  for (std::size_t number = 0; number < pieces.size(); ++number) {
    if (pieces[number].is_cosmetic) continue;
    for (const std::string& token : pieces[number].added) adding[token].insert(number);
    for (const std::string& token : pieces[number].removed) removing[token].insert(number);
  }
  for (std::size_t number = 0; number < pieces.size(); ++number) {
    const Piece& piece = pieces[number];
    if (piece.is_cosmetic) continue;
    const Words came = declared_in(piece.added);
    const Words went = declared_in(piece.removed);
    const auto nearby = [&](std::size_t other) {
      return pieces[other].file == piece.file && pieces[other].scope == piece.scope;
    };
    // A declaration that moved is there once or not at all.
    Words moved;
    const auto tie_to_its_move = [&](const std::string& name, const Selection& others, bool they_add_it) {
      for (const std::size_t other : others) {
        const bool adds = declared_in(pieces[other].added).contains(name);
        const bool removes = declared_in(pieces[other].removed).contains(name);
        if (!nearby(other) || adds == removes || adds != they_add_it) continue;
        add(number, other);
        moved.insert(name);
      }
    };
    for (const std::string& name : came) {
      if (!went.contains(name)) tie_to_its_move(name, removing[name], false);
    }
    for (const std::string& name : went) {
      if (!came.contains(name)) tie_to_its_move(name, adding[name], true);
    }
    for (const std::string& name : came) {
      for (const std::size_t user : went.contains(name) || moved.contains(name) ? Selection{} : adding[name]) {
        const bool own_declaration = declared_in(pieces[user].added).contains(name);
        if (user > number && nearby(user) && !own_declaration &&
            (!mentions(pieces[user].removed, name) || piece.in_signature))
          add(user, number);
      }
    }
    for (const std::string& name : went) {
      for (const std::size_t user : came.contains(name) || moved.contains(name) ? Selection{} : removing[name]) {
        if (!old_names.contains(name) && !nearby(user)) continue;
        if (!old_names.contains(name) || !new_names.contains(name)) add(number, user);
        if (declared_in(pieces[user].added).contains(name)) add(user, number);  // the declaration moved
      }
    }
    // Nothing says who used a header that is no longer included.
    const bool drops_header = piece.added.empty() && piece.removed.size() > 1 && piece.removed[1] == "include";
    for (std::size_t user = 0; drops_header && user < pieces.size(); ++user) {
      if (!pieces[user].removed.empty()) add(number, user);
    }
    if (piece.scope.empty()) continue;
    const bool is_new = !old_names.contains(piece.scope);
    if (!(is_new && (piece.in_signature || piece.removed.empty())) && !changes_calls(piece)) continue;
    for (const std::size_t caller : adding[piece.scope]) {
      if (nearby(caller)) continue;
      add(caller, number);
      if (!piece.removed.empty() && (is_new || !pieces[caller].removed.empty())) add(number, caller);
    }
  }
}

/// A header counts only once it is included, and a definition that moved is there once.
void Needs::add_moves(const Patch& patch) {
  const std::vector<Piece>& pieces = patch.pieces();
  for (std::size_t number = 0; number < pieces.size(); ++number) {
    const Piece& piece = pieces[number];
    const std::string includes = mentions(piece.added, "include") ? join(piece.added, "") : "";
    const bool removes_definition = piece.added.empty() && !piece.removed.empty() && piece.in_signature;
    for (std::size_t other = 0; (removes_definition || !includes.empty()) && other < pieces.size(); ++other) {
      const FileDiff& file = patch.files()[pieces[other].file];
      if (pieces[other].is_cosmetic) continue;
      const std::string name(file_name(file.path));
      const bool is_included =
          pieces[other].file != piece.file &&
          (contains(includes, "/" + name) || contains(includes, '"' + name) || contains(includes, "<" + name));
      const bool is_moved_there = removes_definition && pieces[other].removed.empty() && pieces[other].in_signature &&
                                  pieces[other].scope == piece.scope;
      if (is_included || is_moved_there) add(other, number);
      if ((is_included && file.before.empty()) || is_moved_there) add(number, other);
    }
  }
}

Selection Needs::with_needs(Selection wanted, const Selection& within) const {
  return reach(std::move(wanted), needs_, within);
}

Selection Needs::without(const Selection& within, Selection unwanted) const {
  Selection rest;
  std::ranges::set_difference(within, reach(std::move(unwanted), needed_by_, within), std::inserter(rest, rest.end()));
  return rest;
}

Selection Needs::tops_of(const Selection& selection) const {
  Selection tops;
  for (const std::size_t piece : selection) {
    if (std::ranges::includes(with_needs({piece}, selection), reach({piece}, needed_by_, selection)))
      tops.insert(piece);
  }
  return tops;
}

std::vector<Nearness> nearness_of(const Patch& patch, const Strings& kernel_words, const KernelLines& lines) {
  std::multimap<std::string, const Definition*> by_name;
  for (const auto* definitions : {&patch.old_definitions(), &patch.new_definitions()}) {
    for (const Definition& definition : *definitions) by_name.emplace(definition.name, &definition);
  }
  const Words own(kernel_words.begin(), kernel_words.end());
  Words reached = own;
  for (Strings waiting = kernel_words; !waiting.empty();) {
    const std::string name = waiting.back();
    waiting.pop_back();
    for (auto [at, end] = by_name.equal_range(name); at != end; ++at) {
      for (const std::string& token : at->second->tokens) {
        if (by_name.contains(token) && reached.insert(token).second) waiting.push_back(token);
      }
    }
  }
  std::vector<Nearness> found;
  for (const Piece& piece : patch.pieces()) {
    const std::string& path = patch.files()[piece.file].path;
    const bool has_code = has_any(lines.before, path, piece.lines.old_start, piece.lines.old_count) ||
                          has_any(lines.after, path, piece.lines.new_start, piece.lines.new_count);
    if (!piece.in_signature && (has_code || (lines.after.empty() && own.contains(piece.scope)))) {
      found.push_back(Nearness::in_its_code);
    } else if (own.contains(piece.scope) || (reached.contains(piece.scope) && piece.in_signature)) {
      found.push_back(Nearness::shapes_its_code);
    } else {
      found.push_back(reached.contains(piece.scope) ? Nearness::reached : Nearness::unrelated);
    }
  }
  return found;
}

}  // namespace regblame::analysis
