#include "output/format/terminal.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>

#include "output/format/wrapping.hpp"
#include "system/process.hpp"

namespace regblame::output {

std::string paint(std::string_view text, Tone tone) {
  static const bool colour =
      ::isatty(STDOUT_FILENO) != 0 && system::variable("NO_COLOR").empty() && system::variable("TERM") != "dumb";
  constexpr std::string_view codes[] = {"", "1", "2", "31", "32", "33"};
  if (!colour || tone == Tone::plain) return printable(text);
  return fmt::format("\x1b[{}m{}\x1b[0m", codes[static_cast<std::size_t>(tone)], printable(text));
}

void say(std::string_view text, Tone tone) {
  for (const std::string& line : wrapped(printable(text), screen_width())) fmt::print("{}\n", paint(line, tone));
}

void say_indented(std::string_view text) {
  say("  " + std::string(text));
}

void complain(std::string_view text) {
  std::fflush(stdout);
  system::write_all(STDERR_FILENO, fitted_lines(split(text, "\n"), screen_width(STDERR_FILENO)));
}

void note(std::string_view text) {
  complain("regblame: note: " + std::string(text));
}

std::size_t width_from(std::string_view columns) {
  constexpr std::size_t width_of_a_log = 120;
  const auto number = to_integer(columns);
  return number > 0 ? static_cast<std::size_t>(*number) : width_of_a_log;
}

std::size_t screen_width(int descriptor) {
  const std::string columns = system::variable("COLUMNS");
  winsize size{};
  if (to_integer(columns) > 0 || ::ioctl(descriptor, TIOCGWINSZ, &size) != 0 || size.ws_col == 0)
    return width_from(columns);
  return size.ws_col;
}

std::size_t width_of(std::string_view text) {
  return static_cast<std::size_t>(
      std::ranges::count_if(text, [](char c) { return (static_cast<unsigned char>(c) & 0xC0U) != 0x80; }));
}

}  // namespace regblame::output
