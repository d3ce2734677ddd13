#include "analysis/hunks/patch.hpp"

#include <algorithm>
#include <cmath>
#include <span>

#include "analysis/hunks/repeated_edits.hpp"
#include "model/sets.hpp"

namespace regblame::analysis {
namespace {

/// One version of a file, by line.
struct Text {
  explicit Text(std::string_view source)
      : lines(lines_of(source)), tokens(lines.size() + 1), definitions(outline(source)) {
    for (const Token& token : tokens_of(source)) tokens[token.line - 1].emplace_back(token.text);
  }
  Strings tokens_in(std::size_t start, std::size_t count) const {
    Strings found;
    for (const Strings& line : std::span(tokens).subspan(start, count))
      found.insert(found.end(), line.begin(), line.end());
    return found;
  }
  /// The definition around the first of these lines that holds code, and whether that line is before its body.
  std::pair<std::string, bool> scope_of(std::size_t start, std::size_t count) const {
    std::size_t line = start;
    while (line < start + count && tokens[line].empty()) ++line;
    const auto after = std::ranges::upper_bound(definitions, line + 1, {}, &Definition::first_line);
    if (line == start + count || after == definitions.begin() || (after - 1)->last_line < line + 1) return {};
    const std::size_t first = (after - 1)->first_line - 1;
    std::size_t body = first;
    while (body < line && std::ranges::count(tokens[body], "{") == 0) ++body;
    return {(after - 1)->name, body == line};
  }
  /// Null if the line, from 0, is in none.
  const Definition* definition_at(std::size_t line) const {
    const auto after = std::ranges::upper_bound(definitions, line + 1, {}, &Definition::first_line);
    return after != definitions.begin() && (after - 1)->last_line > line ? &*(after - 1) : nullptr;
  }

  std::vector<std::string_view> lines;
  std::vector<Strings> tokens;
  std::vector<Definition> definitions;
};

/// What a line is compared by.
struct LineSketch {
  explicit LineSketch(const Strings& tokens) : declared(declared_in(tokens)) {
    std::ranges::copy_if(tokens, std::inserter(words, words.end()),
                         [](const std::string& token) { return is_word_character(token[0]); });
    const auto assignment = std::ranges::find(tokens, "=");
    if (assignment != tokens.end() && declared.empty()) target = join({tokens.begin(), assignment}, " ");
  }

  std::multiset<std::string> words;
  std::set<std::string> declared;
  std::string target;  ///< of an assignment
};

double line_likeness(const LineSketch& one, const LineSketch& other) {
  const double share = similarity(one.words, other.words);
  if (share == 0) return 0;
  if (!one.target.empty() && one.target == other.target) return 0.5 + share;
  if (one.declared.empty() || other.declared.empty()) return share;
  if (std::ranges::any_of(one.declared, [&](const std::string& name) { return other.declared.contains(name); }))
    return 1 + share;
  // Two declarations have their type in common by chance. One that was renamed has all else, or much of its name.
  const std::string& name = *one.declared.begin();
  const std::string& other_name = *other.declared.begin();
  if (contains(name, other_name) || contains(other_name, name)) return share + 0.1;
  const double common = share * static_cast<double>(one.words.size() + other.words.size()) / 2;
  const bool differ_in_one_word = std::lround(common) + 1 == std::max(std::ssize(one.words), std::ssize(other.words));
  return differ_in_one_word ? share : share / 2;
}

/// The old and new lines of a hunk that are most alike, in order, as offsets into it.
std::vector<std::pair<std::size_t, std::size_t>> counterparts(const LineChange& hunk, const Text& before,
                                                              const Text& after) {
  std::vector<std::pair<std::size_t, std::size_t>> pairs;
  constexpr std::size_t most_cells = 40'000;
  if (hunk.old_count * hunk.new_count > most_cells) return pairs;
  std::vector<LineSketch> older;
  std::vector<LineSketch> newer;
  for (std::size_t i = 0; i < hunk.old_count; ++i) older.emplace_back(before.tokens[hunk.old_start + i]);
  for (std::size_t j = 0; j < hunk.new_count; ++j) newer.emplace_back(after.tokens[hunk.new_start + j]);
  std::vector<std::vector<double>> best(hunk.old_count + 1, std::vector<double>(hunk.new_count + 1));
  for (std::size_t i = hunk.old_count; i-- > 0;) {
    for (std::size_t j = hunk.new_count; j-- > 0;) {
      const double alike = line_likeness(older[i], newer[j]);
      best[i][j] = std::max({best[i + 1][j], best[i][j + 1], alike >= 0.5 ? alike + best[i + 1][j + 1] : 0});
    }
  }
  for (std::size_t i = 0, j = 0; i < hunk.old_count && j < hunk.new_count;) {
    if (best[i][j] == best[i + 1][j]) {
      ++i;
    } else if (best[i][j] == best[i][j + 1]) {
      ++j;
    } else {
      pairs.emplace_back(i++, j++);
    }
  }
  return pairs;
}

/// Lines that were only added, or only removed, are cut after each whole statement or definition.
void add_run(std::vector<LineChange>& parts, LineChange run, const Text& before, const Text& after) {
  if (run.old_count > 0 && run.new_count > 0) {
    // Old variables made way for new ones. Taken apart, the new can be tried while the old still have users.
    const auto went = declared_in(before.tokens_in(run.old_start, run.old_count));
    const auto came = declared_in(after.tokens_in(run.new_start, run.new_count));
    const bool unrelated = !went.empty() && !came.empty() &&
                           std::ranges::none_of(went, [&](const std::string& name) { return came.contains(name); });
    if (!unrelated) return parts.push_back(run);
    add_run(parts, {run.old_start, run.old_count, run.new_start, 0}, before, after);
    return add_run(parts, {run.old_start + run.old_count, 0, run.new_start, run.new_count}, before, after);
  }
  const bool adds = run.new_count > 0;
  std::size_t& start = adds ? run.new_start : run.old_start;
  const std::size_t end = start + run.old_count + run.new_count;
  std::ptrdiff_t depth = 0;
  for (std::size_t line = start; line < end; ++line) {
    const Strings& tokens = (adds ? after : before).tokens[line];
    depth += std::ranges::count(tokens, "{") + std::ranges::count(tokens, "(") - std::ranges::count(tokens, "}") -
             std::ranges::count(tokens, ")");
    if (line + 1 < end && (depth > 0 || tokens.empty() || (tokens.back() != ";" && tokens.back() != "}"))) continue;
    if (adds) {
      run.new_count = line + 1 - start;
    } else {
      run.old_count = line + 1 - start;
    }
    parts.push_back(run);
    start = line + 1;
  }
}

std::ptrdiff_t comments_opened_in(const std::vector<std::string_view>& lines, std::size_t start, std::size_t count) {
  std::ptrdiff_t open = 0;
  for (const std::string_view line : std::span(lines).subspan(start, count)) {
    const std::string_view code = line.substr(0, line.find("//"));
    open += (contains(code, "/*") ? 1 : 0) - (contains(line, "*/") ? 1 : 0);
  }
  return open;
}

/// Where lines were only broken or joined at other places, their parts are one.
std::vector<LineChange> with_rewrapped_joined(const std::vector<LineChange>& parts, const Text& before,
                                              const Text& after) {
  constexpr std::size_t most_parts = 16;
  std::vector<LineChange> joined;
  for (std::size_t first = 0; first < parts.size();) {
    LineChange run{.old_start = parts[first].old_start, .new_start = parts[first].new_start};
    std::size_t end = first;
    bool is_the_same = false;
    while (!is_the_same && end < std::min(parts.size(), first + most_parts)) {
      run.old_count += parts[end].old_count;
      run.new_count += parts[end++].new_count;
      is_the_same = before.tokens_in(run.old_start, run.old_count) == after.tokens_in(run.new_start, run.new_count);
    }
    joined.push_back(is_the_same ? run : parts[first]);
    first = is_the_same ? end : first + 1;
  }
  return joined;
}

std::vector<LineChange> split_hunk(const LineChange& hunk, const Text& before, const Text& after) {
  std::vector<LineChange> parts;
  auto pairs = counterparts(hunk, before, after);
  pairs.emplace_back(hunk.old_count, hunk.new_count);
  std::size_t old_done = 0;
  std::size_t new_done = 0;
  for (const auto& [i, j] : pairs) {
    if (i - old_done == j - new_done) {  // lines were rewritten one for one
      while (old_done < i)
        add_run(parts, {hunk.old_start + old_done++, 1, hunk.new_start + new_done++, 1}, before, after);
    }
    add_run(parts, {hunk.old_start + old_done, i - old_done, hunk.new_start + new_done, j - new_done}, before, after);
    if (i < hunk.old_count) parts.push_back({hunk.old_start + i, 1, hunk.new_start + j, 1});
    old_done = i + 1;
    new_done = j + 1;
  }
  std::erase_if(parts, [](const LineChange& part) { return part.old_count + part.new_count == 0; });
  return with_rewrapped_joined(parts, before, after);
}

/// A diff takes any blank line for one that stayed, and then pairs the lines around it wrongly.
std::vector<LineChange> without_blank_gaps(const std::vector<LineChange>& changes, const Text& after) {
  constexpr std::size_t widest_gap = 2;
  std::vector<LineChange> joined;
  for (const LineChange& change : changes) {
    const std::size_t end = joined.empty() ? 0 : joined.back().new_start + joined.back().new_count;
    const bool is_blank =
        !joined.empty() && change.new_start - end <= widest_gap && after.tokens_in(end, change.new_start - end).empty();
    const auto is_around = [&](const Definition& definition) {
      return definition.first_line <= end && change.new_start < definition.last_line;
    };
    if (!is_blank || std::ranges::none_of(after.definitions, is_around)) {
      joined.push_back(change);
      continue;
    }
    joined.back().old_count = change.old_start + change.old_count - joined.back().old_start;
    joined.back().new_count = change.new_start + change.new_count - joined.back().new_start;
  }
  return joined;
}

/// Adds the lines that the diff took for the same, though their spaces differ. Nearly all are only indented anew.
std::vector<LineChange> with_respaced_lines(std::vector<LineChange> changes, const Text& before, const Text& after) {
  changes.push_back({.old_start = before.lines.size(), .new_start = after.lines.size()});
  std::vector<LineChange> all;
  std::size_t old_line = 0;
  std::size_t new_line = 0;
  for (const LineChange& change : changes) {
    for (; old_line < change.old_start && new_line < change.new_start; ++old_line, ++new_line) {
      if (before.lines[old_line] != after.lines[new_line]) all.push_back({old_line, 1, new_line, 1});
    }
    all.push_back(change);
    old_line = change.old_start + change.old_count;
    new_line = change.new_start + change.new_count;
  }
  all.pop_back();
  return all;
}

void append_lines(std::string& text, const std::vector<std::string_view>& lines, std::size_t start, std::size_t count,
                  std::string_view mark = {}) {
  for (const std::string_view line : std::span(lines).subspan(start, count)) {
    if (!text.empty() && !text.ends_with('\n')) text += '\n';
    text.append(mark).append(line);
  }
}

}  // namespace

std::vector<LineChange> parse_diff(std::string_view diff) {
  std::vector<LineChange> changes;
  for (const std::string_view line : lines_of(diff)) {
    const Strings ranges =
        line.starts_with("@@ -") ? split(between(line, "@@ -", " @@").value_or(""), " +") : Strings{};
    if (ranges.size() != 2) continue;
    const auto range = [](const std::string& text) {
      const std::size_t comma = text.find(',');
      const auto start = static_cast<std::size_t>(to_integer(text.substr(0, comma)).value_or(1));
      const auto count =
          static_cast<std::size_t>(comma == std::string::npos ? 1 : to_integer(text.substr(comma + 1)).value_or(0));
      return std::pair(count == 0 ? start : start - 1, count);  // an empty range names the line before it
    };
    changes.push_back(
        {range(ranges[0]).first, range(ranges[0]).second, range(ranges[1]).first, range(ranges[1]).second});
  }
  return changes;
}

std::optional<std::size_t> line_after(std::size_t line, const std::vector<LineChange>& changes) {
  std::size_t moved = line;
  for (const LineChange& change : changes) {
    if (change.old_start >= line) break;
    if (line <= change.old_start + change.old_count) return std::nullopt;
    moved = moved + change.new_count - change.old_count;
  }
  return moved;
}

std::size_t place_after(std::size_t line, const std::vector<LineChange>& changes) {
  for (const LineChange& change : changes) {
    if (change.old_start < line && line <= change.old_start + change.old_count) return change.new_start + 1;
  }
  return line_after(line, changes).value_or(line);
}

Selection united(Selection one, const Selection& other) {
  one.insert(other.begin(), other.end());
  return one;
}

Selection less(Selection one, const Selection& other) {
  std::erase_if(one, [&](std::size_t edit) { return other.contains(edit); });
  return one;
}

Patch::Patch(std::vector<FileDiff> files) : files_(std::move(files)) {
  std::size_t hunk = 0;
  for (std::size_t file = 0; file < files_.size(); ++file) {
    const Text before(files_[file].before);
    const Text after(files_[file].after);
    const std::vector<LineChange> changes = without_blank_gaps(files_[file].changes, after);
    for (const LineChange& change : with_respaced_lines(changes, before, after)) {
      ++hunk;
      for (const LineChange& part : split_hunk(change, before, after)) {
        auto scope = after.scope_of(part.new_start, part.new_count);
        if (scope.first.empty()) scope = before.scope_of(part.old_start, part.old_count);
        Edit edit{.file = file,
                  .hunk = hunk,
                  .lines = part,
                  .scope = scope.first,
                  .removed = before.tokens_in(part.old_start, part.old_count),
                  .added = after.tokens_in(part.new_start, part.new_count),
                  .in_signature = scope.second};
        edit.opened_comments = comments_opened_in(after.lines, part.new_start, part.new_count) -
                               comments_opened_in(before.lines, part.old_start, part.old_count);
        if (const Definition* const around =
                part.new_count > 0 ? after.definition_at(part.new_start) : before.definition_at(part.old_start)) {
          edit.is_in_host_code = is_launching_function(*around);
          edit.is_in_device_code =
              std::ranges::count(around->tokens, "__device__") + std::ranges::count(around->tokens, "__global__") > 0;
        }
        edit.is_cosmetic = edit.removed == edit.added && edit.opened_comments == 0;
        edits_.push_back(std::move(edit));
      }
    }
    old_definitions_.insert(old_definitions_.end(), before.definitions.begin(), before.definitions.end());
    new_definitions_.insert(new_definitions_.end(), after.definitions.begin(), after.definitions.end());
  }
  mark_repeated_edits(edits_);
}

Selection Patch::everything() const {
  Selection all;
  for (std::size_t number = 0; number < edits_.size(); ++number) all.insert(number);
  return all;
}

Selection Patch::code() const {
  Selection found = everything();
  std::erase_if(found, [&](std::size_t number) { return edits_[number].is_cosmetic; });
  return found;
}

std::map<std::string, std::string> Patch::apply(const Selection& selection) const {
  std::map<std::string, std::string> texts;
  for (std::size_t file = 0; file < files_.size(); ++file) {
    const auto before = lines_of(files_[file].before);
    const auto after = lines_of(files_[file].after);
    std::string& text = texts[files_[file].path];
    std::size_t done = 0;
    for (const std::size_t number : selection) {
      if (edits_[number].file != file) continue;
      const LineChange& lines = edits_[number].lines;
      append_lines(text, before, done, lines.old_start - done);
      append_lines(text, after, lines.new_start, lines.new_count);
      done = lines.old_start + lines.old_count;
    }
    append_lines(text, before, done, before.size() - done);
  }
  return texts;
}

std::vector<Hunk> Patch::hunks(const Selection& selection,
                               const std::function<bool(std::size_t, std::size_t)>& joins) const {
  std::vector<Edit> joined;
  std::optional<std::size_t> last;
  for (const std::size_t number : selection) {
    const Edit& edit = edits_[number];
    const auto is_next_to = [&](std::size_t earlier) {
      return edits_[earlier].hunk == edit.hunk &&
             std::ranges::all_of(std::span(edits_).subspan(earlier + 1, number - earlier - 1), &Edit::is_cosmetic);
    };
    if (last && is_next_to(*last) && edit.repeated_edit.empty() && edits_[*last].repeated_edit.empty() &&
        joins(*last, number)) {
      LineChange& lines = joined.back().lines;
      lines.old_count = edit.lines.old_start + edit.lines.old_count - lines.old_start;
      lines.new_count = edit.lines.new_start + edit.lines.new_count - lines.new_start;
    } else {
      joined.push_back(edit);
    }
    last = number;
  }
  // A repeated edit is shown by its places in device code, if it has any.
  std::set<std::string> in_device_code;
  for (const Edit& edit : joined) {
    if (edit.is_in_device_code && !edit.repeated_edit.empty()) in_device_code.insert(edit.repeated_edit);
  }
  std::erase_if(
      joined, [&](const Edit& edit) { return !edit.is_in_device_code && in_device_code.contains(edit.repeated_edit); });

  std::vector<Hunk> shown;
  for (Edit& edit : joined) {
    const FileDiff& file = files_[edit.file];
    const std::vector<std::string_view> after = lines_of(file.after);
    for (; edit.lines.new_count > 1 && trim(after[edit.lines.new_start]).empty(); --edit.lines.new_count)
      ++edit.lines.new_start;
    std::string patch;
    append_lines(patch, lines_of(file.before), edit.lines.old_start, edit.lines.old_count, "-");
    append_lines(patch, after, edit.lines.new_start, edit.lines.new_count, "+");
    if (!patch.ends_with('\n')) patch += '\n';
    const auto first = std::ranges::find(shown, edit.repeated_edit, &Hunk::repeated_edit);
    if (edit.repeated_edit.empty() || first == shown.end()) {
      shown.push_back(
          {.file = file.path, .line = edit.lines.new_start + 1, .patch = patch, .repeated_edit = edit.repeated_edit});
    } else {
      first->patch += patch;
      ++first->places;
    }
  }
  return shown;
}

}  // namespace regblame::analysis
