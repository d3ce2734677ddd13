#include "output/format/terminal.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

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
  fmt::print("{}\n", paint(text, tone));
}

void say_wrapped(std::string_view text) {
  const std::size_t width = std::min<std::size_t>(screen_width(), 110);
  std::string line = " ";
  for (const std::string& word : split(text, " ")) {
    if (line.size() > 3 && width_of(line) + width_of(word) >= width) say(std::exchange(line, "   "));
    line += " " + word;
  }
  say(line);
}

void note(std::string_view text) {
  std::fflush(stdout);
  Strings lines = split(text, "\n");
  std::ranges::transform(lines, lines.begin(), printable);
  fmt::print(stderr, "regblame: note: {}\n", join(lines, "\n"));
}

std::size_t screen_width() {
  if (const auto columns = to_integer(system::variable("COLUMNS")); columns && *columns > 0)
    return static_cast<std::size_t>(*columns);
  winsize size{};
  return ::ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : unlimited_width;
}

std::size_t width_of(std::string_view text) {
  return static_cast<std::size_t>(
      std::ranges::count_if(text, [](char c) { return (static_cast<unsigned char>(c) & 0xC0U) != 0x80; }));
}

}  // namespace regblame::output
