#pragma once
// Small operations on text. Text is bytes: paths and compiler output need not be UTF-8.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace regblame::inline model {

using Strings = std::vector<std::string>;

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}
inline bool is_digit(char c) {
  return c >= '0' && c <= '9';
}
inline bool is_word_character(char c) {
  return is_digit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

std::string_view trim(std::string_view text);
std::string lowercase(std::string_view text);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);
std::string join(const Strings& parts, std::string_view separator);

/// The pieces between any of the separators, empty ones left out.
Strings split(std::string_view text, std::string_view separators);

/// Each line with its line break, so that joined they are the text again.
std::vector<std::string_view> lines_of(std::string_view text);

/// Cuts the first line off `text`. A lone carriage return ends one too: progress bars leave them in saved logs.
std::string_view take_log_line(std::string_view& text);

/// With no escape sequences and no blanks at the ends, and single blanks between words.
std::string plain_line(std::string_view line);

/// Nothing unless the whole text is a decimal number.
std::optional<std::int64_t> to_integer(std::string_view text);

/// The text between the first `open` and the next `close`.
std::optional<std::string_view> between(std::string_view text, std::string_view open, std::string_view close);

std::string_view file_name(std::string_view path);
/// With its dot; empty if there is none.
std::string_view extension(std::string_view path);

/// A shell-style glob, in which * also matches a slash.
bool glob_matches(const std::string& glob, const std::string& text);

/// A glob for a path. "**/" also matches no directory at all, and a glob with no slash also matches the file's name.
bool path_matches(const std::string& glob, const std::string& path);

/// The choice that takes the fewest edits to reach.
std::string nearest(std::string_view word, const Strings& choices);

/// Safe to show on a terminal: control characters are spelt out, as \x1b.
std::string printable(std::string_view text);

/// One word to a shell.
std::string shell_word(std::string_view text);

/// Words as a shell would split them, with no expansion. nvcc's options files know no single quotes.
Strings split_words(std::string_view text, bool single_quotes = true);

/// "1 kernel", "2 kernels".
std::string count_of(std::size_t count, std::string_view noun);

/// For --source, where a directory means all below it, and an empty glob everything.
bool source_matches(const std::string& glob, const std::string& path);

}  // namespace regblame::model
