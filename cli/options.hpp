#pragma once
// The command line, parsed.

#include "engines/session.hpp"
#include "output/format/format.hpp"

namespace regblame::cli {

// A command joins an engine to the wording of its result.
using namespace output;
using namespace engines;

/// What each command's own options begin with.
struct Options {
  Format format = Format::text;
  std::int64_t threads = 0;  ///< 0 if it is not given
  std::int64_t dynamic_shared = -1;
  std::string source_glob;
};

/// What can be given before the command's name too.
struct CommonOptions {
  std::string directory;
  std::string build;
  std::string arch;
};

struct ParsedCommand {
  std::string directory;
  SessionOptions session_options;
  std::function<Exit(Session&)> run;
};

/// Where there is nothing to run, as after --help or a mistake, prints that and sets `status` instead.
std::optional<ParsedCommand> parse_arguments(const Strings& arguments, Exit& status);

}  // namespace regblame::cli
