#include "analysis/hunks/cause.hpp"

#include <algorithm>

#include "model/text.hpp"

namespace regblame::analysis {
namespace {

bool only_declares(const Edit& edit) {
  const std::set<std::string> declared = declared_in(edit.added);
  const auto has = [&](const char* word) { return std::ranges::count(edit.added, word) > 0; };
  return !declared.empty() && !edit.in_signature && !has("=") && !has("(") && !has("__shared__") &&
         !std::ranges::includes(declared_in(edit.removed), declared);
}

std::int64_t gain_of(const Patch& patch, const Edit& edit, const std::map<SourceLine, std::int64_t>& gains) {
  std::int64_t sum = 0;
  for (std::size_t line = edit.lines.new_start + 1; line <= edit.lines.new_start + edit.lines.new_count; ++line) {
    const auto gain = gains.find({patch.files()[edit.file].path, static_cast<std::int64_t>(line)});
    if (gain != gains.end()) sum += gain->second;
  }
  return sum;
}

}  // namespace

Selection whole_cause(const Patch& patch, const HunkQuestion& question, Selection cause, const Selection& all) {
  const std::vector<Edit>& edits = patch.edits();
  std::int64_t all_gains = 0;
  for (const auto& [line, gain] : question.gains) all_gains += gain;
  for (const std::size_t number : all) {
    const Edit& edit = edits[number];
    constexpr std::int64_t fewest_instructions = 4;
    const std::int64_t gain = gain_of(patch, edit, question.gains);
    if (gain >= fewest_instructions && 5 * gain >= all_gains) cause.insert(number);
  }

  // Beside the lines that have the new instructions, a new variable or member is only there to be used.
  const auto has_gain = [&](std::size_t number) { return gain_of(patch, edits[number], question.gains) > 0; };
  if (std::ranges::any_of(cause, has_gain))
    std::erase_if(cause, [&](std::size_t number) { return only_declares(edits[number]) && !has_gain(number); });

  const auto is_host = [&](std::size_t number) { return question.keeps_its_name && edits[number].is_in_host_code; };
  if (std::ranges::all_of(cause, is_host) && !std::ranges::all_of(all, is_host)) cause = all;
  if (!std::ranges::all_of(cause, is_host)) std::erase_if(cause, is_host);

  for (const std::size_t own : Selection(cause)) {
    for (const std::size_t number : all) {
      const bool is_the_same_edit =
          !edits[own].repeated_edit.empty() && edits[own].repeated_edit == edits[number].repeated_edit;
      const bool is_beside = edits[own].hunk == edits[number].hunk && (own + 1 == number || number + 1 == own);
      const bool is_at_its_place =
          edits[own].file == edits[number].file && edits[own].lines.new_start == edits[number].lines.new_start;
      const bool made_way = is_at_its_place || (is_beside && edits[own].added.empty() != edits[number].added.empty());
      if ((is_the_same_edit || made_way) && !is_host(number)) cause.insert(number);
    }
  }
  return cause;
}

std::vector<std::size_t> key_lines_of(const Hunk& hunk, const std::map<SourceLine, std::int64_t>& gains) {
  constexpr std::size_t longest_readable = 14;
  constexpr std::size_t most_key_lines = 6;
  const std::vector<std::string_view> lines = lines_of(hunk.patch);
  if (lines.size() <= longest_readable || hunk.places > 1) return {};
  std::multimap<std::int64_t, std::size_t, std::greater<>> by_gain;
  std::size_t number = hunk.line;
  for (const std::string_view line : lines) {
    if (!line.starts_with('+')) continue;
    const auto gain = gains.find({hunk.file, static_cast<std::int64_t>(number)});
    if (gain != gains.end()) by_gain.emplace(gain->second, number - hunk.line);
    ++number;
  }
  std::vector<std::size_t> key_lines;
  for (const auto& [gain, offset] : by_gain) {
    if (key_lines.size() < most_key_lines) key_lines.push_back(offset);
  }
  if (key_lines.empty()) key_lines = {0, 1, 2};
  std::ranges::sort(key_lines);
  return key_lines;
}

}  // namespace regblame::analysis
