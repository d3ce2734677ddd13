#include "analysis/names/shortening.hpp"

#include <algorithm>
#include <map>
#include <span>

#include "analysis/names/name.hpp"

namespace regblame::analysis {
namespace {

std::string folded_below(std::string_view name, int deepest) {
  std::string folded;
  int depth = 0;
  for (const char c : name) {
    if (c == '>') --depth;
    if (depth <= deepest) folded += c;
    if (c == '<' && ++depth == deepest + 1) folded += "...";
  }
  return folded;
}

/// Where the name that ends at `end` begins, with its template arguments, and perhaps its scopes.
std::size_t start_of_name(std::string_view text, std::size_t end, bool with_scopes) {
  int depth = 0;
  for (; end > 0; --end) {
    const char c = text[end - 1];
    if (c == '>') ++depth;
    const bool is_part = is_word_character(c) || (with_scopes && (c == ':' || c == '#'));
    if (depth == 0 && !is_part) break;
    if (c == '<') --depth;
  }
  return end;
}

bool is_of_a_library(std::string_view qualified) {
  constexpr std::string_view libraries[] = {"Kokkos", "RAJA", "thrust", "amrex", "cub", "cuda", "std", "camp"};
  const std::string_view top = qualified.substr(0, qualified.find("::"));
  return std::ranges::count(libraries, top) > 0;
}

/// A name, and which of its characters are shown.
class Excerpt {
 public:
  explicit Excerpt(std::string_view name) : name_(name), is_shown_(name.size()) {}

  /// Returns whether that is anything new.
  bool show(std::size_t begin, std::size_t end) {
    bool is_new = false;
    for (std::size_t at = begin; at < std::min(end, name_.size()); ++at) {
      is_new = is_new || !is_shown_[at];
      is_shown_[at] = true;
    }
    return is_new;
  }

  /// The word at that place with its punctuation, and `context` more to its left.
  bool show_around(std::size_t at, std::size_t context) {
    at = std::min(at, name_.size() - 1);
    std::size_t end = at;
    while (end < name_.size() && !contains(",<>", name_.substr(end, 1))) ++end;
    std::size_t begin = at;
    for (std::size_t count = 0; count <= context && begin > 0; ++count) {
      do {
        --begin;
      } while (begin > 0 && !contains(",<", name_.substr(begin - 1, 1)));
    }
    if (name_[begin] == ' ') ++begin;
    return show(begin, end + 1);
  }

  std::string text() const {
    constexpr std::size_t shortest_gap = 6;
    std::string shown;
    for (std::size_t at = 0; at < name_.size();) {
      std::size_t end = at;
      while (end < name_.size() && is_shown_[end] == is_shown_[at]) ++end;
      shown += is_shown_[at] || end - at < shortest_gap ? name_.substr(at, end - at) : "...";
      at = end;
    }
    return shown;
  }

 private:
  std::string_view name_;
  std::vector<bool> is_shown_;
};

/// With the kernel's own name, and the user's lambda. The launcher's name goes if there is no room for both.
Excerpt outline_of(const std::string& name, const std::string& lambda, std::size_t width,
                   std::size_t longest_head = std::string::npos) {
  Excerpt excerpt(name);
  const std::size_t head = std::min(name.find('<'), name.size()) + 1;
  if (lambda.empty() || head + lambda.size() + 8 <= width) {
    excerpt.show(0, std::min(head, longest_head));
    // The closing bracket, or else the last word.
    constexpr std::size_t longest_word = 16;
    const std::size_t word = name.size() - (name.rfind('_') + 1);
    excerpt.show(name.size() - (name.ends_with('>') ? 1 : std::min(word, longest_word)), name.size());
  }
  const std::size_t found = lambda.empty() ? std::string::npos : name.find(lambda);
  if (found == std::string::npos) return excerpt;
  const std::size_t number = lambda.rfind("::lambda#");
  excerpt.show(found, found + (lambda.size() + 8 <= width ? lambda.size() : std::min(lambda.find('<'), number) + 1));
  excerpt.show(found + number, found + lambda.size() + 1);
  return excerpt;
}

/// `others` are tried in order; the likest should come first.
std::string with_differences(Excerpt excerpt, const std::string& name, const std::vector<std::string_view>& others) {
  std::string text = excerpt.text();
  for (const std::string_view other : others) {
    const auto at = static_cast<std::size_t>(std::ranges::mismatch(name, other).in1 - name.begin());
    for (std::size_t context = 0; fits_shortened(text, other); context = context < 4 ? context + 1 : 2 * context) {
      if (context > name.size()) return name;
      if (excerpt.show_around(at, context)) text = excerpt.text();
    }
  }
  return text;
}

/// Where what differs leaves no room for the kernel's own name, that loses its end.
std::string apart_from(const std::string& name, const std::string& lambda, const std::vector<std::string_view>& others,
                       std::size_t width) {
  constexpr std::size_t shortest_head = 12;
  std::string text = with_differences(outline_of(name, lambda, width), name, others);
  const std::size_t head = std::min(name.find('<'), name.size());
  if (text.size() <= width || head <= shortest_head) return text;
  const std::size_t kept = head - std::min(text.size() - width + 3, head - shortest_head);
  // A head that is too short is that of another kernel too, and would be shown whole again.
  for (std::size_t more = 0; kept + more < head; more = 2 * more + 1) {
    std::string tighter = with_differences(outline_of(name, lambda, width, kept + more), name, others);
    if (tighter.size() < text.size()) return tighter;
  }
  return text;
}

/// Those on both sides of a place in a sorted list, the nearest first.
std::vector<std::string_view> neighbours_of(const Strings& sorted, const std::string& name) {
  constexpr std::ptrdiff_t farthest = 150;
  const std::ptrdiff_t place = std::ranges::lower_bound(sorted, name) - sorted.begin();
  std::vector<std::string_view> found;
  for (std::ptrdiff_t distance = 1; distance <= farthest; ++distance) {
    for (const std::ptrdiff_t at : {place - distance, place + distance}) {
      if (at >= 0 && at < std::ssize(sorted)) found.emplace_back(sorted[static_cast<std::size_t>(at)]);
    }
  }
  return found;
}

void add_changes(const std::string& before, const std::string& after, Strings& changes, int depth) {
  constexpr int deepest = 64;
  constexpr std::size_t width = 44;
  if (before == after) return;
  const auto arguments_of = [](const std::string& name) {
    const std::size_t open = name.find('<');
    return open == std::string::npos || !name.ends_with('>')
               ? Strings{}
               : split_list(name.substr(open + 1, name.size() - open - 2));
  };
  Strings older = arguments_of(before);
  Strings newer = arguments_of(after);
  const bool is_same_template = before.substr(0, before.find('<')) == after.substr(0, after.find('<'));
  const bool fits =
      depth > 0 && !contains(join(older, "") + join(newer, ""), "<") && std::max(before.size(), after.size()) <= width;
  std::string change;
  if (!is_same_template || fits || older.empty() || newer.empty() || depth == deepest) {
    const Strings both = shorten_apart({before, after}, width);
    change = both[0] + " -> " + both[1];
  } else if (older.size() == newer.size()) {
    for (std::size_t at = 0; at < older.size(); ++at) add_changes(older[at], newer[at], changes, depth + 1);
    return;
  } else {
    const auto [old_rest, new_rest] = std::ranges::mismatch(older, newer);
    older.erase(older.begin(), old_rest);
    newer.erase(newer.begin(), new_rest);
    while (!older.empty() && !newer.empty() && older.back() == newer.back()) {
      older.pop_back();
      newer.pop_back();
    }
    const auto listed = [](const Strings& items) {
      return items.empty() ? "(none)" : shorten(join(items, ", "), width);
    };
    change = listed(older) + " -> " + listed(newer);
  }
  if (std::ranges::count(changes, change) == 0) changes.push_back(std::move(change));
}

}  // namespace

std::string lambda_in(const std::string& readable) {
  constexpr std::string_view mark = "::lambda#";
  std::string found;
  for (std::size_t at = 0; (at = readable.find(mark, at)) != std::string::npos; at += mark.size()) {
    const std::size_t start = start_of_name(readable, at, false);
    const std::size_t end = std::min(readable.find_first_not_of("0123456789", at + mark.size()), readable.size());
    found = without_namespaces(readable.substr(start, end - start));
    if (!is_of_a_library(std::string_view(readable).substr(start_of_name(readable, at, true)))) break;
  }
  return found;
}

std::string shorten(const std::string& readable, std::size_t width) {
  std::string plain = plain_name(readable);
  if (plain.size() <= width) return plain;
  const std::string bare = without_namespaces(plain);
  if (const std::string lambda = lambda_in(plain); !lambda.empty() && bare.size() > width)
    return outline_of(bare, lambda, width).text();
  std::string name = bare;
  for (int depth = 3; depth >= 1 && name.size() > width; --depth) name = folded_below(bare, depth);
  if (name.size() <= width) return name;
  const std::string_view end = name.ends_with('>') && name.find('<') + 4 < width ? "...>" : "...";
  std::size_t kept = std::max(width, end.size() + 1) - end.size();
  while (kept > 1 && kept < name.size() && (static_cast<unsigned char>(name[kept]) & 0xC0U) == 0x80) --kept;
  while (kept > 1 && name[kept - 1] == '.') --kept;
  return name.substr(0, kept).append(end);
}

Strings shorten_apart(const Strings& names, std::size_t width) {
  std::map<std::string, std::string> shown;
  for (const std::string& name : names) shown.try_emplace(name);
  Strings plain;
  Strings bare;
  for (const auto& [name, text] : shown) {
    plain.push_back(plain_name(name));
    bare.push_back(without_namespaces(plain.back()));
  }
  std::ranges::sort(plain);
  std::ranges::sort(bare);

  for (auto& [name, text] : shown) {
    const std::string whole = plain_name(name);
    // Overloads of a function among the arguments differ only in what the plain name drops.
    const bool has_a_twin = std::ranges::equal_range(plain, whole).size() > 1;
    text = has_a_twin ? name : shorten(name, width);
    if (has_a_twin || text == whole) continue;
    const bool needs_namespaces = std::ranges::equal_range(bare, without_namespaces(whole)).size() > 1;
    const std::string form = needs_namespaces ? whole : without_namespaces(whole);
    const std::vector<std::string_view> others = neighbours_of(needs_namespaces ? plain : bare, form);
    const auto fits = [&, &short_form = text](std::string_view other) { return fits_shortened(short_form, other); };
    if (needs_namespaces || std::ranges::any_of(others, fits)) text = apart_from(form, lambda_in(whole), others, width);
  }
  Strings found;
  for (const std::string& name : names) found.push_back(shown.at(name));
  return found;
}

Strings changed_arguments(const std::string& before, const std::string& after) {
  Strings changes;
  add_changes(without_namespaces(plain_name(before)), without_namespaces(plain_name(after)), changes, 0);
  return changes;
}

}  // namespace regblame::analysis
