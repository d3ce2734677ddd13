#include "output/format/table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "analysis/names/name.hpp"
#include "analysis/names/shortening.hpp"
#include "output/format/wrapping.hpp"

namespace regblame::output {
namespace {

constexpr std::size_t gutter = 2;

std::string fitted(const std::string& text, Content content, std::size_t width) {
  if (width_of(text) <= width) return text;
  if (content == Content::answer) return text;
  if (content == Content::name) return text;  // with_short_names() has had its say
  if (content == Content::path) {
    std::size_t start = text.size() - (width - 3);
    while (start < text.size() && (static_cast<unsigned char>(text[start]) & 0xC0U) == 0x80) ++start;
    return "..." + text.substr(start);
  }
  std::string cut = text;
  while (!cut.empty() && (width_of(cut) + 3 > width || (static_cast<unsigned char>(text[cut.size()]) & 0xC0U) == 0x80))
    cut.resize(std::min(cut.size() - 1, 4 * width));
  return cut + "...";
}

std::size_t total_width(const std::vector<std::size_t>& widths) {
  std::size_t total = 0;
  for (const std::size_t width : widths) total += width > 0 ? width + gutter : 0;
  return total - std::min(total, gutter);
}

std::vector<std::size_t> column_widths(const Table& table, std::size_t available, bool may_cut_names) {
  std::vector<std::size_t> widths;
  for (std::size_t column = 0; column < table.columns.size(); ++column) {
    std::size_t width = 0;
    for (const auto& row : table.rows) width = std::max(width, width_of(printable(row[column].text)));
    widths.push_back(width == 0 ? 0
                                : std::max(width, table.columns[column].title.size()));  // an empty column is left out
  }
  // It is wrapped, so names need not make room for all of it.
  constexpr std::size_t start_of_an_answer = 24;
  if (!widths.empty() && table.columns.back().content == Content::answer)
    widths.back() = std::min(widths.back(), start_of_an_answer);
  for (const auto& [content, least] : {std::pair<Content, std::size_t>{Content::name, 60},
                                       {Content::prose, 32},
                                       {Content::path, 24},
                                       {Content::name, 24}}) {
    if (content == Content::name && !may_cut_names) continue;
    for (std::size_t column = 0; column < widths.size(); ++column) {
      if (table.columns[column].content != content || total_width(widths) <= available || widths[column] <= least)
        continue;
      widths[column] -= std::min(widths[column] - least, total_width(widths) - available);
    }
  }
  return widths;
}

/// Names keep what tells them apart, so their column may stay wider than it was asked to be.
Table with_short_names(Table table, const std::vector<std::size_t>& widths) {
  for (std::size_t column = 0; column < table.columns.size(); ++column) {
    if (table.columns[column].content != Content::name) continue;
    Strings names;
    for (const auto& row : table.rows) names.push_back(printable(row[column].text));
    names = analysis::shorten_apart(names, widths[column]);
    for (std::size_t row = 0; row < names.size(); ++row) {
      if (!names[row].starts_with(' ')) table.rows[row][column].text = names[row];
    }
  }
  return table;
}

std::string row_as_text(const std::vector<Cell>& row, const std::vector<Column>& columns,
                        const std::vector<std::size_t>& widths, std::size_t available) {
  std::string text;
  std::size_t used = 0;
  const auto put = [&](const std::string& cell, Tone tone, std::size_t place) {
    if (cell.empty()) return;
    if (used > 0 && (used >= place || place + width_of(cell) > available)) {
      text += '\n';
      used = 0;
      place = std::min(place, available - std::min(available, width_of(cell)));
    }
    text.append(place - used, ' ').append(paint(cell, tone));
    used = place + width_of(cell);
  };
  std::size_t start = 0;
  for (std::size_t column = 0; column < widths.size(); ++column) {
    if (widths[column] == 0) continue;
    const Content content = columns[column].content;
    const std::string cell = fitted(printable(row[column].text), content, widths[column]);
    const std::size_t padding = content == Content::number ? widths[column] - width_of(cell) : 0;
    const std::size_t room = std::max(available - std::min(available, start), widths[column]);
    for (const std::string& line : wrapped(cell, room, 0)) put(line, row[column].tone, start + padding);
    start += widths[column] + gutter;
  }
  return text + '\n';
}

std::string csv_field(const std::string& text, Content content) {
  std::string field = printable(text);
  // A spreadsheet would run it as a formula.
  const std::string_view start = trim(field).substr(0, 1);
  if (content != Content::number && !start.empty() && contains("=+-@", start)) field.insert(0, "'");
  return field.find_first_of(",\";") == std::string::npos ? field : "\"" + replace_all(field, "\"", "\"\"") + "\"";
}

}  // namespace

std::string as_text(const Table& whole, std::size_t width) {
  const Table table = with_short_names(whole, column_widths(whole, width, true));
  std::vector<std::size_t> widths = column_widths(table, width, false);
  // Where names must stay too long, in order to differ, those get a line of their own.
  const std::size_t excess = total_width(widths) - std::min(total_width(widths), width);
  if (excess > 0 &&
      (table.columns.front().content == Content::name || table.columns.front().content == Content::answer))
    widths.front() -= std::min(excess, widths.front() - std::min(widths.front(), table.columns.front().title.size()));
  std::string text;
  const auto add_row = [&](const std::vector<Cell>& row) { text += row_as_text(row, table.columns, widths, width); };
  std::vector<Cell> titles;
  for (const Column& column : table.columns) titles.emplace_back(column.title, Tone::faint);
  if (!table.rows.empty()) add_row(titles);
  std::ranges::for_each(table.rows, add_row);
  return text;
}

std::string as_csv(const Table& table) {
  Strings fields;
  for (const Column& column : table.columns) fields.push_back(column.title);
  std::string text = join(fields, ",") + "\n";
  for (const auto& row : table.rows) {
    for (std::size_t column = 0; column < row.size(); ++column)
      fields[column] = csv_field(row[column].text, table.columns[column].content);
    text += join(fields, ",") + "\n";
  }
  return text;
}

std::string markdown_text(std::string_view text) {
  // Entities, not backslashes: every renderer takes them, also inside a table.
  static const std::map<char, std::string_view> named{{'<', "&lt;"}, {'>', "&gt;"}, {'&', "&amp;"}};
  std::string escaped;
  const std::string shown = printable(text);
  for (std::size_t at = 0; at < shown.size(); ++at) {
    const char c = shown[at];
    const bool inside_word = at > 0 && shown[at - 1] != '_' && is_word_character(shown[at - 1]) &&
                             shown[at + 1] != '_' && is_word_character(shown[at + 1]);
    if (named.contains(c)) {
      escaped += named.at(c);
    } else if (contains("\\`*[]|~$!", {&c, 1}) || (c == '_' && !inside_word)) {
      escaped += fmt::format("&#{};", static_cast<int>(c));
    } else {
      escaped += c;
    }
    if (c == '@' || (c == '#' && is_digit(shown[at + 1])))
      escaped += "&#8203;";  // or GitHub makes it a mention or a link
  }
  return escaped;
}

std::string as_markdown(const Table& whole, std::size_t most_bytes) {
  if (whole.rows.empty()) return {};
  const Table table = with_short_names(whole, std::vector<std::size_t>(whole.columns.size(), 100));
  const std::vector<std::size_t> widths = column_widths(table, 1'000'000, false);
  std::string text = "|";
  std::string rule = "|";
  for (std::size_t column = 0; column < widths.size(); ++column) {
    if (widths[column] == 0) continue;
    text += " " + markdown_text(table.columns[column].title) + " |";
    rule += table.columns[column].content == Content::number ? "--:|" : "---|";
  }
  text += "\n" + rule + "\n";
  for (std::size_t at = 0; at < table.rows.size(); ++at) {
    std::string line = "|";
    for (std::size_t column = 0; column < widths.size(); ++column) {
      const Cell& cell = table.rows[at][column];
      const Content content = table.columns[column].content;
      const std::string shown = markdown_text(fitted(std::string(trim(cell.text)), content, 300));
      if (widths[column] > 0)
        line += cell.tone == Tone::worse && !shown.empty() ? " **" + shown + "** |" : " " + shown + " |";
    }
    if (text.size() + line.size() > most_bytes)
      return text + fmt::format("\n{} more not shown.\n", table.rows.size() - at);
    text += line + "\n";
  }
  return text;
}

void print_table(const Table& table, Format format) {
  if (format == Format::csv) {
    fmt::print("{}", as_csv(table));
  } else {
    fmt::print("{}", format == Format::markdown ? as_markdown(table) : as_text(table, screen_width()));
  }
}

}  // namespace regblame::output
