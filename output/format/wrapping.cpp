#include "output/format/wrapping.hpp"

#include <algorithm>

#include "output/format/terminal.hpp"

namespace regblame::output {
namespace {

struct Space {
  std::size_t at = 0;
  bool is_enclosed = false;  ///< in quotes, parentheses or template arguments
};

std::vector<Space> spaces_in(std::string_view line) {
  std::vector<Space> spaces;
  bool is_quoted = false;
  int depth = 0;
  for (std::size_t at = line.find_first_not_of(' ') + 1; at > 0 && at < line.size(); ++at) {
    const char before = line[at - 1];
    if (line[at] == '\'') is_quoted = !is_quoted && before == ' ';
    if (line[at] == '(' || (line[at] == '<' && is_word_character(before))) ++depth;
    if (depth > 0 && (line[at] == ')' || (line[at] == '>' && before != '-'))) --depth;
    if (line[at] == ' ' && before != ' ') spaces.push_back({at, is_quoted || depth > 0});
  }
  return spaces;
}

Strings broken_up(std::string_view line, const std::string& indent, std::size_t width, bool is_command) {
  const std::string ending = is_command ? " \\" : "";
  std::vector<Space> spaces = spaces_in(line);
  if (is_command) std::erase_if(spaces, [](const Space& space) { return space.is_enclosed; });
  Strings lines;
  std::string lead;
  std::size_t start = 0;
  for (auto next = spaces.begin(); next != spaces.end() && lead.size() + line.size() - start > width;) {
    auto best = next;
    for (; next != spaces.end() && lead.size() + next->at - start + ending.size() <= width; ++next) {
      if (best->is_enclosed || !next->is_enclosed) best = next;
    }
    lines.push_back(lead + std::string(line.substr(start, best->at - start)) + ending);
    start = std::min(line.find_first_not_of(' ', best->at), line.size());
    lead = indent;
    next = best + 1;
  }
  if (start < line.size()) lines.push_back(lead + std::string(line.substr(start)));
  return lines;
}

}  // namespace

Strings wrapped(std::string_view line, std::size_t width, std::size_t hanging_indent) {
  if (width_of(line) <= width) return {std::string(line)};
  const std::string indent(std::min(line.find_first_not_of(' ') + hanging_indent, width / 2), ' ');
  const std::size_t colon = line.find(": regblame ");
  if (colon == std::string_view::npos) return broken_up(line, indent, width, false);
  Strings lines = broken_up(line.substr(0, colon + 1), indent, width, false);
  const Strings command = wrapped_command(indent + std::string(line.substr(colon + 2)), width);
  lines.insert(lines.end(), command.begin(), command.end());
  return lines;
}

Strings wrapped_command(std::string_view command, std::size_t width) {
  return broken_up(command, std::string(command.find_first_not_of(' ') + 2, ' '), width, true);
}

std::string fitted_lines(const Strings& lines, std::size_t width) {
  std::string text;
  for (const std::string& line : lines) text += join(wrapped(printable(line), width), "\n") + "\n";
  return text;
}

}  // namespace regblame::output
