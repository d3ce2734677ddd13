#pragma once
// Command lines, read by a table. A toolchain adds only what is particular to it.

#include <span>

#include "toolchains/toolchain.hpp"

namespace regblame::toolchains {

/// How a value attaches to an option.
enum class Attach {
  none,
  joined,    ///< whatever follows in the same word: -gpu=cc80, -Wall
  separate,  ///< the next word, or after "="
  joined_or_separate,
  number_or_separate,  ///< -m64, but -march is another option
};

enum class Style {
  gcc,     ///< with the options that all such compilers share
  nvidia,  ///< any value may follow "=", and an option has a long name too
};

enum class Use {
  flag,  ///< shapes the device code; so does any option that no table has
  path_flag,
  include_directory,
  ignored,  ///< diagnostics, temporary files, the host link
  no_product,
  compile_only,
  output,
  writes_depfile,
  depfile,
  library,
  library_directory,
  special,  ///< the toolchain reads it by name
};

struct OptionRow {
  std::string_view name;
  Attach attach = Attach::none;
  Use use = Use::flag;
  std::string_view long_name{};
};
using OptionTable = std::span<const OptionRow>;

struct OptionReader {
  OptionTable table;
  Style style = Style::gcc;
  std::function<void(const OptionRow& option, const std::string& value)> take_special;
  std::function<void(const std::string& path)>
      take_source;  ///< any input that is no object or library; in nvidia's style, as it was typed
};

/// With no row, `value` is a file or an option that no table has.
struct Option {
  const OptionRow* row = nullptr;
  std::string value;
};

std::vector<Option> options_in(const Strings& words, OptionTable table, Style style);
/// A flag and its value are kept as one item, with a blank between them in gcc's style, and else "=".
void take_options(CompileCommand& command, const std::vector<Option>& options, const OptionReader& reader,
                  const CommandContext& context);
/// Both of those, with each @FILE read.
void read_options(CompileCommand& command, const Strings& arguments, const OptionReader& reader,
                  const CommandContext& context);

/// Flags as the words that the compiler takes.
Strings words_of_flags(const Strings& flags, OptionTable table);

}  // namespace regblame::toolchains
