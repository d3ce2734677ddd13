#pragma once
// Text for a person at a terminal.

#include "model/text.hpp"

namespace regblame::output {

enum class Tone { plain, strong, faint, worse, better, caution };

/// Spells out control characters, and adds colour if standard output is a terminal and NO_COLOR is not set.
std::string paint(std::string_view text, Tone tone = Tone::plain);

/// A painted line on standard output, wrapped to fit.
void say(std::string_view text, Tone tone = Tone::plain);

/// The same, indented.
void say_indented(std::string_view text);

/// Lines on standard error, wrapped to fit.
void complain(std::string_view text);

/// "regblame: note: ..." on standard error, for what does not belong in the output itself.
void note(std::string_view text);

/// The width that a value of COLUMNS gives, or else that of a log.
std::size_t width_from(std::string_view columns);

/// COLUMNS, else the terminal's width, else that of a log.
std::size_t screen_width(int descriptor = 1);

/// In characters, not bytes.
std::size_t width_of(std::string_view text);

}  // namespace regblame::output
