#include "analysis/tune/cure.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <ranges>

#include "analysis/names/name.hpp"
#include "analysis/source/loops.hpp"
#include "analysis/source/outline.hpp"
#include "model/text.hpp"
#include "model/tokens.hpp"

namespace regblame::analysis {
namespace {

KernelHead head_in(const std::string& file, const std::string& text, const Definition& definition) {
  const std::vector<Token> tokens =
      tokens_of(std::string_view(text).substr(definition.begin, definition.body - definition.begin));
  const auto offset_of = [&](std::size_t at) { return static_cast<std::size_t>(tokens[at].text.data() - text.data()); };
  KernelHead head{.place = {.file = file, .text = ""}, .threads = ""};
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    const std::string_view word = tokens[at].text;
    head.is_static = head.is_static || word == "static";
    if (word == definition.name) {
      // It goes before the name's namespace too.
      while (at > 2 && tokens[at - 1].text == ":") at -= 3;
      if (head.place.text.empty()) head.place.begin = head.place.end = offset_of(at);
      break;
    }
    if (word != "__launch_bounds__" && word != "__maxnreg__") continue;
    head.place.begin = offset_of(at);
    std::size_t first_end = 0;
    const std::size_t opening = at + 1;
    for (int depth = 0; at + 1 < tokens.size() && (depth > 0 || at < opening);) {
      ++at;
      depth += (tokens[at].text == "(" ? 1 : 0) - (tokens[at].text == ")" ? 1 : 0);
      if (first_end == 0 && (depth == 0 || (depth == 1 && tokens[at].text == ","))) first_end = offset_of(at);
    }
    head.place.end = offset_of(at) + 1;
    head.place.text = text.substr(head.place.begin, head.place.end - head.place.begin);
    if (word == "__launch_bounds__" && at > opening)
      head.threads = trim(text.substr(offset_of(opening) + 1, first_end - offset_of(opening) - 1));
  }
  return head;
}

/// It takes the place of a pragma that the loop has.
std::optional<TextEdit> edit_for(const Unroll& unroll, const std::string& text) {
  const std::vector<SourceLoop> loops = loops_in(text);
  const auto loop = std::ranges::find(loops, static_cast<std::size_t>(unroll.loop.line), &SourceLoop::first_line);
  if (loop == loops.end()) return std::nullopt;
  const std::string pragma = fmt::format("unroll {}", unroll.count);
  const std::vector<Token> before = tokens_of(std::string_view(text).substr(0, loop->begin));
  const auto offset_of = [&](const Token& token) { return static_cast<std::size_t>(token.text.data() - text.data()); };
  const auto edit = [&](std::size_t begin, std::size_t end, std::string written) {
    return TextEdit{unroll.loop.file, begin, end, std::move(written)};
  };
  if (before.size() < 4) return std::nullopt;

  const Token& literal = before[before.size() - 2];
  if (before[before.size() - 4].text == "_Pragma" && literal.text.starts_with("\"unroll"))
    return edit(offset_of(literal), offset_of(literal) + literal.text.size(), '"' + pragma + '"');
  const auto line_start = std::ranges::find_if(before | std::views::reverse, &Token::starts_line);
  const std::span<const Token> last_line(line_start.base() - 1, before.end());
  if (last_line.size() > 2 && last_line[0].text == "#" && last_line[1].text == "pragma") {
    // Any other pragma, such as OpenMP's, must stay next to its loop.
    if (last_line[2].text != "unroll") return std::nullopt;
    return edit(offset_of(last_line[2]), offset_of(last_line.back()) + last_line.back().text.size(), pragma);
  }
  const std::size_t line_begin = text.rfind('\n', loop->begin) + 1;
  const std::string indent = text.substr(line_begin, loop->begin - line_begin);
  if (!trim(indent).empty()) return edit(loop->begin, loop->begin, "_Pragma(\"" + pragma + "\") ");
  const bool has_crlf = line_begin > 1 && text[line_begin - 2] == '\r';
  return edit(line_begin, line_begin, indent + "#pragma " + pragma + (has_crlf ? "\r\n" : "\n"));
}

}  // namespace

std::string text_of(const Cure& cure) {
  Strings parts;
  if (cure.annotation) parts.push_back(cure.annotation->empty() ? "no launch bounds" : *cure.annotation);
  for (const Unroll& unroll : cure.unrolls)
    parts.push_back(fmt::format("#pragma unroll {} at {}:{}", unroll.count, unroll.loop.file, unroll.loop.line));
  if (!cure.flag.empty()) parts.push_back(cure.flag);
  return join(parts, " and ");
}

std::optional<KernelHead> head_of(const Kernel& kernel, const SourceTexts& texts) {
  const KernelName name = parse_name(kernel.symbol);
  if (!name.positions.empty()) return std::nullopt;
  std::vector<KernelHead> all;
  std::vector<KernelHead> at_its_line;
  for (const auto& [file, text] : texts) {
    for (const Definition& definition : contains(text, name.leaf) ? outline(text) : std::vector<Definition>{}) {
      const bool is_a_kernel =
          std::ranges::count(definition.tokens, "__global__") > 0 && definition.body < definition.end;
      if (definition.name != name.leaf || !is_a_kernel || definition.is_macro()) continue;
      all.push_back(head_in(file, text, definition));
      const auto line = static_cast<std::size_t>(kernel.in_source.line);
      if (file == kernel.in_source.file && definition.first_line <= line && line <= definition.last_line)
        at_its_line.push_back(all.back());
    }
  }
  if (all.size() > 1) all = at_its_line;
  if (all.size() != 1 || (kernel[metric::launch_bound] && all.front().threads.empty())) return std::nullopt;
  return all.front();
}

std::optional<std::vector<TextEdit>> edits_for(const Cure& cure, const Kernel& kernel, const SourceTexts& texts) {
  std::vector<TextEdit> edits;
  if (cure.annotation) {
    const std::optional<KernelHead> head = head_of(kernel, texts);
    if (!head) return std::nullopt;
    TextEdit& edit = edits.emplace_back(head->place);
    const bool is_new = edit.text.empty();
    edit.text = *cure.annotation + (is_new ? " " : "");
    if (cure.annotation->empty() && texts.at(edit.file)[edit.end] == ' ') ++edit.end;
  }
  for (const Unroll& unroll : cure.unrolls) {
    const std::optional<TextEdit> edit =
        texts.contains(unroll.loop.file) ? edit_for(unroll, texts.at(unroll.loop.file)) : std::nullopt;
    if (!edit) return std::nullopt;
    edits.push_back(*edit);
  }
  return edits;
}

SourceTexts with_edits(const SourceTexts& texts, std::vector<TextEdit> edits) {
  std::ranges::stable_sort(edits, std::greater(), [](const TextEdit& edit) { return std::tie(edit.file, edit.begin); });
  SourceTexts edited;
  const TextEdit* last = nullptr;
  for (const TextEdit& edit : edits) {
    if (last != nullptr && last->file == edit.file && (edit.end > last->begin || edit.begin == last->begin)) continue;
    edited.try_emplace(edit.file, texts.at(edit.file))
        .first->second.replace(edit.begin, edit.end - edit.begin, edit.text);
    last = &edit;
  }
  return edited;
}

}  // namespace regblame::analysis
