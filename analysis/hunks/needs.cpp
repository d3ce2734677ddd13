#include "analysis/hunks/needs.hpp"

#include <algorithm>
#include <array>

#include "model/sets.hpp"

namespace regblame::analysis {
namespace {

using Words = std::set<std::string>;

bool mentions(const Strings& tokens, const std::string& word) {
  return std::ranges::find(tokens, word) != tokens.end();
}

/// How many more braces, parentheses, conditions and comments an edit leaves open than before.
std::array<std::ptrdiff_t, 4> openings(const Edit& edit) {
  std::array<std::ptrdiff_t, 4> open{0, 0, 0, edit.opened_comments};
  for (const auto& [tokens, sign] : {std::pair(&edit.added, 1), std::pair(&edit.removed, -1)}) {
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
bool changes_calls(const Edit& edit) {
  return edit.in_signature &&
         (std::ranges::count(edit.removed, ",") != std::ranges::count(edit.added, ",") || mentions(edit.removed, "(") ||
          mentions(edit.added, "(") || mentions(edit.added, "template"));
}

bool has_any(const Words& lines, const std::string& path, std::size_t start, std::size_t count) {
  for (std::size_t line = start + 1; line <= start + count; ++line) {
    if (lines.contains(path + ":" + std::to_string(line))) return true;
  }
  return false;
}

Selection reach(Selection from, const std::vector<Selection>& edges, const Selection& within) {
  return reachable(std::move(from), [&](std::size_t edit) {
    Selection next = edges[edit];
    std::erase_if(next, [&](std::size_t other) { return !within.contains(other); });
    return next;
  });
}

}  // namespace

Needs::Needs(const Patch& patch) : needs_(patch.edits().size()), needed_by_(patch.edits().size()) {
  add_balances(patch);
  add_names(patch);
  add_moves(patch);
  // One edit that was made all over is tried as one.
  std::map<std::string, std::size_t> first_places;
  for (std::size_t number = 0; number < patch.edits().size(); ++number) {
    if (patch.edits()[number].repeated_edit.empty()) continue;
    const std::size_t first = first_places.try_emplace(patch.edits()[number].repeated_edit, number).first->second;
    add(number, first);
    add(first, number);
  }
}

void Needs::add(std::size_t edit, std::size_t needed) {
  needs_[edit].insert(needed);
  needed_by_[needed].insert(edit);
}

/// An edit that opens a bracket or an #if goes with the one that closes it.
void Needs::add_balances(const Patch& patch) {
  std::array<std::ptrdiff_t, 4> open{};
  std::array<std::size_t, 4> first{};
  for (std::size_t number = 0; number < patch.edits().size(); ++number) {
    const Edit& edit = patch.edits()[number];
    const std::array<std::ptrdiff_t, 4> steps = openings(edit);
    for (std::size_t kind = 0; kind < steps.size(); ++kind) {
      if (steps[kind] == 0) continue;
      if (open[kind] == 0 || patch.edits()[first[kind]].file != edit.file) {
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
  const std::vector<Edit>& edits = patch.edits();
  const Words old_names = names_of(patch.old_definitions());
  const Words new_names = names_of(patch.new_definitions());
  std::map<std::string, Selection> adding;
  std::map<std::string, Selection> removing;
  for (std::size_t number = 0; number < edits.size(); ++number) {
    if (edits[number].is_cosmetic) continue;
    for (const std::string& token : edits[number].added) adding[token].insert(number);
    for (const std::string& token : edits[number].removed) removing[token].insert(number);
  }
  for (std::size_t number = 0; number < edits.size(); ++number) {
    const Edit& edit = edits[number];
    if (edit.is_cosmetic) continue;
    const Words came = declared_in(edit.added);
    const Words went = declared_in(edit.removed);
    const auto nearby = [&](std::size_t other) {
      return edits[other].file == edit.file && edits[other].scope == edit.scope;
    };
    // A declaration that moved is there once or not at all.
    Words moved;
    const auto tie_to_its_move = [&](const std::string& name, const Selection& others, bool they_add_it) {
      for (const std::size_t other : others) {
        const bool adds = declared_in(edits[other].added).contains(name);
        const bool removes = declared_in(edits[other].removed).contains(name);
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
        const bool own_declaration = declared_in(edits[user].added).contains(name);
        if (user > number && nearby(user) && !own_declaration &&
            (!mentions(edits[user].removed, name) || edit.in_signature))
          add(user, number);
      }
    }
    for (const std::string& name : went) {
      for (const std::size_t user : came.contains(name) || moved.contains(name) ? Selection{} : removing[name]) {
        if (!old_names.contains(name) && !nearby(user)) continue;
        if (!old_names.contains(name) || !new_names.contains(name)) add(number, user);
        if (declared_in(edits[user].added).contains(name)) add(user, number);  // the declaration moved
      }
    }
    // Nothing says who used a header that is no longer included.
    const bool drops_header = edit.added.empty() && edit.removed.size() > 1 && edit.removed[1] == "include";
    for (std::size_t user = 0; drops_header && user < edits.size(); ++user) {
      if (!edits[user].removed.empty()) add(number, user);
    }
    if (edit.scope.empty()) continue;
    const bool is_new = !old_names.contains(edit.scope);
    if (!(is_new && (edit.in_signature || edit.removed.empty())) && !changes_calls(edit)) continue;
    for (const std::size_t caller : adding[edit.scope]) {
      if (nearby(caller)) continue;
      add(caller, number);
      if (!edit.removed.empty() && (is_new || !edits[caller].removed.empty())) add(number, caller);
    }
  }
}

/// A header counts only once it is included, and a definition that moved is there once.
void Needs::add_moves(const Patch& patch) {
  const std::vector<Edit>& edits = patch.edits();
  for (std::size_t number = 0; number < edits.size(); ++number) {
    const Edit& edit = edits[number];
    const std::string includes = mentions(edit.added, "include") ? join(edit.added, "") : "";
    const bool removes_definition = edit.added.empty() && !edit.removed.empty() && edit.in_signature;
    for (std::size_t other = 0; (removes_definition || !includes.empty()) && other < edits.size(); ++other) {
      const FileDiff& file = patch.files()[edits[other].file];
      if (edits[other].is_cosmetic) continue;
      const std::string name(file_name(file.path));
      const bool is_included =
          edits[other].file != edit.file &&
          (contains(includes, "/" + name) || contains(includes, '"' + name) || contains(includes, "<" + name));
      const bool is_moved_there = removes_definition && edits[other].removed.empty() && edits[other].in_signature &&
                                  edits[other].scope == edit.scope;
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
  for (const std::size_t edit : selection) {
    if (std::ranges::includes(with_needs({edit}, selection), reach({edit}, needed_by_, selection))) tops.insert(edit);
  }
  return tops;
}

std::vector<Nearness> nearness_of(const Patch& patch, const Strings& kernel_words, const KernelLines& lines) {
  NameUses uses;
  for (const auto* definitions : {&patch.old_definitions(), &patch.new_definitions()}) {
    for (const Definition& definition : *definitions) uses.emplace(definition.name, definition.tokens);
  }
  const Words own(kernel_words.begin(), kernel_words.end());
  const Words reached = names_reached(own, uses);
  std::vector<Nearness> found;
  for (const Edit& edit : patch.edits()) {
    const std::string& path = patch.files()[edit.file].path;
    const bool has_code = has_any(lines.before, path, edit.lines.old_start, edit.lines.old_count) ||
                          has_any(lines.after, path, edit.lines.new_start, edit.lines.new_count);
    if (!edit.in_signature && (has_code || (lines.after.empty() && own.contains(edit.scope)))) {
      found.push_back(Nearness::in_its_code);
    } else if (own.contains(edit.scope) || (reached.contains(edit.scope) && edit.in_signature)) {
      found.push_back(Nearness::shapes_its_code);
    } else {
      found.push_back(reached.contains(edit.scope) ? Nearness::reached : Nearness::unrelated);
    }
  }
  return found;
}

}  // namespace regblame::analysis
