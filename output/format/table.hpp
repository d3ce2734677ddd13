#pragma once
// Rows and columns, as aligned text, CSV or Markdown. In each, whatever a cell holds stays text.

#include "output/format/format.hpp"
#include "output/format/terminal.hpp"

namespace regblame::output {

enum class Content {
  text,
  number,
  name,    ///< a kernel's, shortened to fit
  prose,   ///< cut off to fit
  path,    ///< its start is cut off to fit
  answer,  ///< what was asked about: never cut, and at the end of a row it is wrapped
};

struct Column {
  std::string title;
  Content content = Content::text;
};

struct Cell {
  Cell(std::string content, Tone look = Tone::plain) : text(std::move(content)), tone(look) {}
  Cell(const char* content) : text(content) {}
  std::string text;
  Tone tone = Tone::plain;
};

struct Table {
  std::vector<Column> columns;
  std::vector<std::vector<Cell>> rows{};
};

std::string as_text(const Table& table, std::size_t width);
std::string as_csv(const Table& table);

/// Stops before it grows past `most_bytes`, and says how many rows are left out.
std::string as_markdown(const Table& table, std::size_t most_bytes = 40'000);

std::string markdown_text(std::string_view text);

void print_table(const Table& table, Format format);

}  // namespace regblame::output
