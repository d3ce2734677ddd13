#pragma once
// The command line, parsed.

#include "core/text.hpp"

namespace regblame::cli {

enum class Format { text, json, csv, markdown, sarif };

/// The exit statuses.
enum Exit { fine = 0, broken = 1, cannot_tell = 2 };

class Session;

struct Options {
  std::string name;  ///< of the command
  Exit (*run)(Session&) = nullptr;
  Format format = Format::text;
  std::string folder;
  std::string build;
  std::string arch;

  std::string first;  ///< the command's arguments, in order
  std::string second;
  std::string kernel;
  std::string metric = "registers";
  std::string base;
  std::string output;
  std::string source;
  std::string record;
  std::string command;
  core::Strings with;
  std::int64_t threads = 0;
  std::int64_t registers = 0;
  std::int64_t shared = 0;
  std::int64_t jobs = 0;
  std::int64_t max_compiles = 40;
  std::int64_t keep_days = 30;
  bool all = false;
  bool sweep = false;
  bool explain = false;
  bool force = false;
  bool dry_run = false;
};

/// Where there is nothing to run, as after --help or a mistake, prints that and sets `status` instead.
std::optional<Options> parse_arguments(const core::Strings& arguments, Exit& status);

}  // namespace regblame::cli
