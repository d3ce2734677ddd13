#include "targets/nvidia/paste_repair.hpp"

#include <algorithm>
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

bool is_one_word(const std::string& line) {
  return !line.empty() && std::ranges::all_of(line, [](char c) { return is_word_character(c) || c == '$'; });
}

/// What to put between a line of a report and the next, if that is the rest of it.
std::optional<std::string> joint_between(const std::string& line, const std::string& next) {
  constexpr std::size_t longest = 1 << 16;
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
  const bool has_figures = parsed.kind == LineKind::used || parsed.kind == LineKind::frame;
  const bool is_cut_off =
      line.ends_with(',') || is_digit(line.back()) || line.ends_with(" bytes") || line.ends_with(" spill");
  return has_figures && is_cut_off ? std::optional<std::string>(" ") : std::nullopt;
}

}  // namespace

Strings repaired_lines(std::string_view text) {
  Strings lines;
  std::optional<std::size_t> last;
  while (!text.empty()) {
    const std::string_view raw = take_log_line(text);
    if (text.starts_with('\n') && *(text.data() - 1) == '\r') text.remove_prefix(1);
    std::string line = with_linkers_name(without_project(with_straight_quotes(plain_line(raw))));
    const std::optional<std::string> joint = last && !line.empty() ? joint_between(lines[*last], line) : std::nullopt;
    if (joint) lines[*last] += *joint + std::exchange(line, "");
    if (!line.empty()) last = lines.size();
    lines.push_back(std::move(line));
  }
  return lines;
}

}  // namespace regblame::targets::nvidia
