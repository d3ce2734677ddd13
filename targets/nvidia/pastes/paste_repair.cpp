#include "targets/nvidia/pastes/paste_repair.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "targets/nvidia/report_line.hpp"

namespace regblame::targets::nvidia {
namespace {

std::string with_straight_quotes(std::string line) {
  for (const char* curled : {"\u2018", "\u2019", "\u2032", "\u00B4", "&#39;", "&apos;"})
    line = replace_all(line, curled, "'");
  return line;
}

std::string without_project(std::string line) {
  const std::size_t open = line.rfind(" [");
  if (open != std::string::npos && line.ends_with("proj]")) line.resize(open);
  return line;
}

/// The driver's linker prints nvlink's lines without the name.
std::string with_linkers_name(std::string line) {
  if (contains(line, "ptxas") || contains(line, "nvlink")) return line;
  for (const char* start : {"info : Function properties for '", "info : used "}) {
    if (const std::size_t at = line.find(start); at != std::string::npos) return "nvlink " + line.substr(at);
  }
  return line;
}

/// Without the marks of bold type around them, or commas between their thousands.
std::string with_plain_numbers(const std::string& line) {
  if ((!contains(line, " bytes") && !contains(line, "egisters")) || contains(line, "unction")) return line;
  const auto is_digit_at = [&](std::size_t at) { return at < line.size() && is_digit(line[at]); };
  std::string plain;
  for (std::size_t at = 0; at < line.size(); ++at) {
    const bool is_bold = line.compare(at, 2, "**") == 0;
    const bool parts_thousands = line[at] == ',' && is_digit_at(at - 1) && is_digit_at(at + 1) && is_digit_at(at + 2) &&
                                 is_digit_at(at + 3) && !is_digit_at(at + 4);
    if (is_bold) {
      ++at;
    } else if (!parts_thousands) {
      plain += line[at];
    }
  }
  return plain;
}

/// A comment box runs lines together.
Strings pulled_apart(const std::string& line) {
  std::set<std::size_t> starts{0, line.size()};
  for (const std::string_view mark : {" ptxas info", " ptxas warning", " ptxas error", " nvlink info",
                                      " bytes stack frame,", " REG:", " arch = ", " Function "}) {
    if (mark == " Function " && !contains(line, "REG:")) continue;
    for (std::size_t at = 0; (at = line.find(mark, at)) != std::string::npos; ++at) {
      starts.insert(mark.ends_with(',') && at > 0 ? line.rfind(' ', at - 1) + 1 : at + 1);
    }
  }
  // What stands before a lone mark is a log's prefix.
  const bool has_one_mark =
      starts.size() == 2 ||
      (starts.size() == 3 && classify_line(line.substr(0, *++starts.begin())).kind == LineKind::other &&
       !contains(line.substr(0, *++starts.begin()), "Function "));
  if (has_one_mark) return {line};
  Strings parts;
  for (auto start = starts.begin(); *start < line.size(); ++start)
    parts.emplace_back(trim(line.substr(*start, *std::next(start) - *start)));
  return parts;
}

bool is_one_word(const std::string& line) {
  return !line.empty() && std::ranges::all_of(line, [](char c) { return is_word_character(c) || c == '$'; });
}

/// What to put between a line of a report and the next, if that is the rest of it.
std::optional<std::string> joint_between(const std::string& line, const std::string& next) {
  constexpr std::size_t longest = 1 << 16;
  const Strings fields{"STACK:", "SHARED:", "LOCAL:", "CONSTANT[", "TEXTURE:", "SURFACE:", "SAMPLER:"};
  if (contains(line, "REG:") &&
      std::ranges::any_of(fields, [&](const std::string& field) { return next.starts_with(field); }))
    return " ";
  const ReportLine parsed = classify_line(line);
  const bool is_of_a_report = contains(line, "ptxas") || contains(line, "nvlink") || parsed.kind == LineKind::frame;
  if (!is_of_a_report || line.size() > longest || classify_line(next).kind != LineKind::other ||
      contains(next, "ptxas"))
    return std::nullopt;
  const bool has_open_quote = std::ranges::count(parsed.text, '\'') % 2 == 1 && contains(parsed.text, "function");
  const bool goes_on_with_a_name = is_one_word(next.substr(0, next.find('\'')));
  if (has_open_quote)
    return goes_on_with_a_name || next.starts_with('\'') ? std::optional<std::string>("") : std::nullopt;
  if (parsed.kind == LineKind::properties && is_one_word(next) && line.ends_with(" for")) return " ";
  if (parsed.kind == LineKind::properties && is_one_word(next) && contains(parsed.text, "for _Z")) return "";
  if (parsed.kind == LineKind::entry || parsed.kind == LineKind::properties) {
    return next.starts_with('\'') || next.starts_with("for '") ? std::optional<std::string>(" ") : std::nullopt;
  }
  const bool has_metrics = parsed.kind == LineKind::used || parsed.kind == LineKind::frame;
  if (!has_metrics || !is_cut_off(line)) return std::nullopt;
  const std::string last = line.substr(line.rfind(' ') + 1);
  const bool ends_a_word =
      is_digit(last.back()) ? !is_digit(next.front())
                            : last.ends_with(',') || contains(" bytes spill used cumulative stack ", " " + last + " ");
  return ends_a_word ? " " : "";
}

}  // namespace

bool is_cut_off(std::string_view line) {
  const std::string_view last_item = line.substr(line.rfind(',') + 1);
  const Strings endings{"register", "mem", "barriers", "stack size", "loads", "textures", "surfaces", "samplers"};
  return std::ranges::none_of(endings, [&](const std::string& word) { return contains(last_item, word); });
}

RepairedLines repaired_lines(std::string_view text) {
  RepairedLines repaired;
  for (std::int64_t number = 1; !text.empty(); ++number) {
    const std::string_view raw = take_log_line(text);
    if (text.starts_with('\n') && *(text.data() - 1) == '\r') text.remove_prefix(1);
    for (const std::string& part : pulled_apart(with_straight_quotes(plain_line(raw)))) {
      std::string line = with_linkers_name(with_plain_numbers(without_project(part)));
      if (line.empty()) continue;
      if (const auto joint = repaired.lines.empty() ? std::nullopt : joint_between(repaired.lines.back(), line)) {
        repaired.lines.back() += *joint + line;
      } else {
        repaired.lines.push_back(std::move(line));
        repaired.numbers.push_back(number);
      }
    }
  }
  return repaired;
}

}  // namespace regblame::targets::nvidia
