#pragma once
// Text for a person at a terminal.

#include "model/text.hpp"

namespace regblame::output {

enum class Tone { plain, strong, faint, worse, better, caution };

/// Spells out control characters, and adds colour if standard output is a terminal and NO_COLOR is not set.
std::string paint(std::string_view text, Tone tone = Tone::plain);

/// A painted line on standard output.
void say(std::string_view text, Tone tone = Tone::plain);

/// A sentence, indented and broken between words to fit.
void say_wrapped(std::string_view text);

/// "regblame: note: ..." on standard error, for what does not belong in the output itself.
void note(std::string_view text);

inline constexpr std::size_t unlimited_width = std::size_t{1} << 30;

/// COLUMNS, else the terminal's width. Output that is redirected has no limit.
std::size_t screen_width();

/// In characters, not bytes.
std::size_t width_of(std::string_view text);

}  // namespace regblame::output
