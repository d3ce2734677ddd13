#include "model/text.hpp"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>
#include <charconv>
#include <numeric>
#include <tuple>

namespace regblame::inline model {
namespace {

constexpr std::string_view blanks = " \t\r\n";

std::size_t edit_distance(std::string_view one, std::string_view other) {
  std::vector<std::size_t> row(other.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char c : one) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t best = std::min({row[j] + 1, row[j - 1] + 1, diagonal + (c == other[j - 1] ? 0 : 1)});
      diagonal = row[j];
      row[j] = best;
    }
  }
  return row.back();
}

}  // namespace

std::string_view trim(std::string_view text) {
  const std::size_t first = text.find_first_not_of(blanks);
  return first == std::string_view::npos ? "" : text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

std::string lowercase(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return lower;
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  for (std::size_t at = 0; !from.empty() && (at = text.find(from)) != std::string_view::npos;) {
    result.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  return result.append(text);
}

std::string join(const Strings& parts, std::string_view separator) {
  std::string text;
  for (const std::string& part : parts) text.append(&part == parts.data() ? "" : separator).append(part);
  return text;
}

Strings split(std::string_view text, std::string_view separators) {
  Strings pieces;
  for (std::size_t at = 0; (at = text.find_first_not_of(separators, at)) != std::string_view::npos;) {
    at += pieces.emplace_back(text.substr(at, text.find_first_of(separators, at) - at)).size();
  }
  return pieces;
}

std::vector<std::string_view> lines_of(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    lines.push_back(text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1));
    text.remove_prefix(lines.back().size());
  }
  return lines;
}

std::optional<std::int64_t> to_integer(std::string_view text) {
  std::int64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

std::optional<std::string_view> between(std::string_view text, std::string_view open, std::string_view close) {
  const std::size_t start = text.find(open);
  if (start == std::string_view::npos) return std::nullopt;
  text.remove_prefix(start + open.size());
  const std::size_t end = text.find(close);
  return end == std::string_view::npos ? std::nullopt : std::optional(text.substr(0, end));
}

std::string_view file_name(std::string_view path) {
  return path.substr(path.rfind('/') + 1);
}

std::string_view extension(std::string_view path) {
  const std::string_view name = file_name(path);
  return name.substr(std::min(name.rfind('.'), name.size()));
}

bool glob_matches(const std::string& glob, const std::string& text) {
  return ::fnmatch(glob.c_str(), text.c_str(), 0) == 0;
}

bool path_matches(const std::string& glob, const std::string& path) {
  if (glob.starts_with("./")) return glob_matches(glob.substr(2), path);
  if (!contains(glob, "/")) return glob_matches(glob, path) || glob_matches(glob, std::string(file_name(path)));
  return glob_matches(glob.ends_with('/') ? glob + "*" : glob, path) ||
         glob_matches(replace_all(glob, "**/", ""), path);
}

std::string nearest(std::string_view word, const Strings& choices) {
  constexpr std::size_t longest = 200;
  const std::string typed = lowercase(word.substr(0, longest));
  std::string best;
  std::size_t least = std::string::npos;
  for (const std::string& choice : choices) {
    const std::string known = lowercase(std::string_view(choice).substr(0, longest));
    // "max_registers" and "spills" are far from their keys by edits, yet plain in meaning.
    const bool alike = contains(typed, known) || (typed.size() > 2 && known.starts_with(typed.substr(0, 3)));
    const std::size_t distance = edit_distance(typed, known) + (alike ? 0 : 6);
    if (distance < least) {
      best = choice;
      least = distance;
    }
  }
  return best;
}

namespace {

/// The code point of a mark that reorders the text around it, if `text` starts with one; else 0.
unsigned direction_control_at(std::string_view text) {
  if (text.starts_with("\xD8\x9C")) return 0x61C;
  if (text.size() < 3 || !(text.starts_with("\xE2\x80") || text.starts_with("\xE2\x81"))) return 0;
  const unsigned point =
      0x2000U | (static_cast<unsigned char>(text[1]) & 0x3FU) << 6U | (static_cast<unsigned char>(text[2]) & 0x3FU);
  const bool is_control = point == 0x200E || point == 0x200F || (point >= 0x202A && point <= 0x202E) ||
                          (point >= 0x2066 && point <= 0x2069);
  return is_control ? point : 0;
}

/// A CI service obeys a line of its log that starts with "::", or that holds "##[" or "##vso[".
bool starts_workflow_command(std::string_view text, std::size_t at) {
  const std::string_view rest = text.substr(at);
  return rest.starts_with("##[") || rest.starts_with("##vso[") ||
         (rest.starts_with("::") && text.find_first_not_of(' ') == at);
}

}  // namespace

std::string printable(std::string_view text) {
  std::string shown;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const auto byte = static_cast<unsigned char>(text[at]);
    const auto next = static_cast<unsigned char>(at + 1 < text.size() ? text[at + 1] : 0);
    if (byte == 0xC2 && next >= 0x80 && next < 0xA0) {  // the second set of controls, in UTF-8
      shown += fmt::format("\\x{:02x}", next);
      ++at;
    } else if (const unsigned control = direction_control_at(text.substr(at)); control != 0) {
      shown += fmt::format("\\u{:04x}", control);
      at += control < 0x800 ? 1U : 2U;
    } else if (byte < 0x20 || byte == 0x7F || starts_workflow_command(text, at)) {
      shown += fmt::format("\\x{:02x}", byte);
    } else {
      shown += text[at];
    }
  }
  return shown;
}

std::string shell_word(std::string_view text) {
  const auto plain = [](char c) { return is_word_character(c) || contains("-+=/.,:@%", {&c, 1}); };
  if (!text.empty() && std::ranges::all_of(text, plain)) return std::string(text);
  return "'" + replace_all(text, "'", R"('\'')") + "'";
}

Strings split_words(std::string_view text, bool single_quotes) {
  Strings words;
  bool in_word = false;
  char quote = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (quote == 0 && contains(blanks, {&c, 1})) {
      in_word = false;
      continue;
    }
    if (!in_word) words.emplace_back();
    in_word = true;
    const bool escapes = c == '\\' && at + 1 < text.size() &&
                         (quote == 0 || (quote == '"' && contains("\"\\$`", text.substr(at + 1, 1))));
    if (escapes) {
      words.back() += text[++at];
    } else if (quote != 0 && c == quote) {
      quote = 0;
    } else if (quote == 0 && (c == '"' || (c == '\'' && single_quotes))) {
      quote = c;
    } else {
      words.back() += c;
    }
  }
  return words;
}

std::string count_of(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string_view take_log_line(std::string_view& text) {
  const std::string_view line(text.begin(), std::ranges::find_if(text, [](char c) { return c == '\n' || c == '\r'; }));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return line;
}

std::string plain_line(std::string_view line) {
  std::string plain;
  for (std::size_t at = 0; at < line.size(); ++at) {
    const bool no_break_space = line.substr(at).starts_with("\xC2\xA0");  // from a web page
    if (line.substr(at).starts_with("\x1b[")) {
      at = std::min(line.find_first_not_of("0123456789;?", at + 2), line.size());
    } else if (no_break_space || line[at] == ' ' || line[at] == '\t' || line[at] == '\r' || line[at] == '\n') {
      if (!plain.empty() && plain.back() != ' ') plain += ' ';
      if (no_break_space) ++at;
    } else {
      plain += line[at];
    }
  }
  if (plain.ends_with(' ')) plain.pop_back();
  return plain;
}

bool source_matches(const std::string& glob, const std::string& path) {
  return glob.empty() || path_matches(glob, path) || path_matches(glob + (glob.ends_with('/') ? "*" : "/*"), path);
}

}  // namespace regblame::model
