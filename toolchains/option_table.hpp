#pragma once
// Command lines in the style of gcc's, read by a table. A toolchain adds only what is particular to it.

#include <span>

#include "toolchains/toolchain.hpp"

namespace regblame::toolchains {

/// How a value attaches to an option.
enum class Attach {
  none,
  joined,    ///< whatever follows in the same word: -gpu=cc80, -Wall
  separate,  ///< the next word, or after "="
  joined_or_separate,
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
};
using OptionTable = std::span<const OptionRow>;

struct OptionReader {
  OptionTable table;  ///< comes before the options that all such compilers share
  std::function<void(const OptionRow& option, const std::string& value)> take_special;
  std::function<void(const std::string& path)> take_source;  ///< any input that is no object or library
};

/// A flag whose value is a word of its own is kept as one item, with a blank between the two. @FILE is read too.
void read_options(CompileCommand& command, const Strings& arguments, const OptionReader& reader,
                  const CommandContext& context);

/// Flags as the words that the compiler takes.
Strings words_of_flags(const Strings& flags, OptionTable table);

}  // namespace regblame::toolchains
