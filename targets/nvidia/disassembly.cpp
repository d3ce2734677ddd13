#include "targets/nvidia/disassembly.hpp"

#include <algorithm>
#include <charconv>
#include <utility>

namespace regblame::targets::nvidia {
namespace {

std::vector<std::string_view> section_of(std::string_view text, const std::string& symbol) {
  const std::size_t start = text.find("\n.text." + symbol + ":");
  if (start == std::string_view::npos) return {};
  auto lines = lines_of(text.substr(start + 1, text.find("\t.section", start) - start - 1));
  lines.erase(lines.begin());
  return lines;
}

std::optional<std::uint32_t> offset_in(std::string_view line) {
  const auto digits = trim(line).starts_with("/*") ? between(line, "/*", "*/") : std::nullopt;
  std::uint32_t offset = 0;
  const bool read =
      digits && !digits->empty() && std::from_chars(digits->begin(), digits->end(), offset, 16).ptr == digits->end();
  return read ? std::optional(offset) : std::nullopt;
}

/// //## File "a.cuh", line 4 inlined at "a.cu", line 13
void add_lines(std::vector<SourceLine>& lines, std::string_view comment) {
  constexpr std::string_view middle = "\", line ";
  for (std::size_t end = 0; (end = comment.find(middle)) != std::string_view::npos;
       comment.remove_prefix(end + middle.size())) {
    const std::string_view number = comment.substr(end + middle.size());
    const std::size_t start = std::min(comment.find('"') + 1, end);
    SourceLine location{std::string(comment.substr(start, end - start)),
                        to_integer(number.substr(0, number.find_first_not_of("0123456789"))).value_or(0)};
    if (lines.empty() || lines.back() != location) lines.push_back(std::move(location));
  }
}

/// The code between a label and a later branch back to it.
void mark_loops(std::vector<Instruction>& code, const std::map<std::string, std::size_t, std::less<>>& labels) {
  std::vector<int> steps(code.size() + 1);
  for (std::size_t at = 0; at < code.size(); ++at) {
    const auto target = code[at].opcode.starts_with("BRA")
                            ? labels.find(between(code[at].operands, "`(", ")").value_or(""))
                            : labels.end();
    if (target == labels.end() || target->second >= at) continue;
    ++steps[target->second];
    --steps[at + 1];
  }
  int depth = 0;
  for (std::size_t at = 0; at < code.size(); ++at) code[at].in_loop = (depth += steps[at]) > 0;
}

/// A callee's copy is labelled $KERNEL$CALLEE.
std::string callee_named(std::string_view label) {
  return std::string(label.substr(label.rfind('$') + 1));
}

}  // namespace

std::vector<Instruction> parse_disassembly(std::string_view with_lines, std::string_view with_life,
                                           const std::string& symbol) {
  std::map<std::uint32_t, std::int64_t> live;
  for (const std::string_view line : section_of(with_life, symbol)) {
    if (const auto offset = offset_in(line))
      live[*offset] = to_integer(trim(between(line, "// |", "|").value_or(""))).value_or(0);
  }
  std::vector<Instruction> code;
  std::map<std::string, std::size_t, std::less<>> labels;
  Instruction next;
  bool fresh_lines = true;
  for (const std::string_view whole : section_of(with_lines, symbol)) {
    const std::string_view line = trim(whole);
    if (line.starts_with("//## File")) {
      if (std::exchange(fresh_lines, false)) next.lines.clear();
      add_lines(next.lines, line);
    } else if (line.starts_with('$') && line.ends_with(':')) {
      next.function = callee_named(line.substr(0, line.size() - 1));
      next.lines.clear();
    } else if (line.ends_with(':')) {
      labels.emplace(line.substr(0, line.size() - 1), code.size());
    } else if (const auto offset = offset_in(line)) {
      Strings words = split(between(line, "*/", ";").value_or(""), " \t{}");
      if (!words.empty() && words[0].starts_with('@')) words.erase(words.begin());
      if (words.empty()) continue;
      Instruction& instruction = code.emplace_back(next);
      instruction.offset = *offset;
      instruction.opcode = words[0];
      instruction.operands = join({words.begin() + 1, words.end()}, " ");
      instruction.live_registers = live[*offset];
      if (words[0].starts_with("CAL"))
        instruction.callee = callee_named(between(instruction.operands, "`(", ")").value_or(""));
      fresh_lines = true;
    }
  }
  mark_loops(code, labels);
  return code;
}

}  // namespace regblame::targets::nvidia
