#pragma once
// What each command takes. The parser, the help, the manual pages and the completions are all made from this.

#include <variant>

#include "cli/options.hpp"

namespace regblame::cli {

struct Parameter {
  std::string name;  ///< "--kernel", "-o,--output", or in capitals for an argument
  std::variant<std::string*, Strings*, std::int64_t*, bool*> field;
  std::string value_name;
  std::string help;
  bool required = false;
  std::int64_t least = 1;
  std::int64_t most = 1'000'000;
  bool follows_dashes = false;  ///< it is all that follows "--", also where an optional argument was left out
};

struct CommandSpec {
  std::string name;
  std::string summary;  ///< empty for one that only CMake or a shell's completion calls

  Strings formats;  ///< besides text
  std::vector<Parameter> parameters;
  Strings examples;
  std::shared_ptr<Options> options{};  ///< that the parameters point into
  std::function<Exit(Session&)> run{};
};

std::vector<CommandSpec> command_table();

/// What every command takes, --format and --json aside.
std::vector<Parameter> common_parameters(CommonOptions& options);

}  // namespace regblame::cli
