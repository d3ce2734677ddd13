#pragma once
// What a compiler's command line asks for.

#include <functional>

#include "model/report.hpp"

namespace regblame::toolchains {

enum class Product {
  nothing,  ///< no device code: a version, preprocessed text, a list of headers, a host compile
  object,
  device_code,  ///< with no host code around it
  device_link,
  program,  ///< or a shared library
};

struct CompileCommand {
  Product product = Product::program;

  // Paths are absolute, with links resolved.
  Strings sources;  ///< those that hold device code
  Strings objects;  ///< objects and archives to link
  Strings libraries;
  Strings library_directories;
  Strings include_directories;
  std::string output;  ///< empty if the compiler chooses
  std::string output_directory;
  std::string output_suffix;  ///< where it is not that of an object
  std::string depfile;        ///< empty if the command writes none
  bool depfile_is_partial = false;
  std::size_t host_sources = 0;

  /// All that shapes the device code, one item for each option and in one spelling: enough to compile it again.
  Strings flags;
  Strings architectures;  ///< the real ones that the command names

  bool relocatable = false;
  bool link_time_optimised = false;
  bool debug = false;
  bool makes_only_ptx = false;    ///< it names no real architecture, though it makes an object
  bool reports_in_order = false;  ///< the reports of several sources come one after another
  bool runs_program = false;
  ShownReports shown;
  std::string budget_note;  ///< for a user who has a budget
};

/// What a command line needs from the world around it.
struct CommandContext {
  std::function<std::string(const std::string& path)> resolve;
  std::function<std::string(const std::string& path)> read_file;
  std::function<std::string(const std::string& name)> variable;
};

/// For flags that were recorded, and so name no options file and no relative path.
CommandContext plain_context();

/// Whether the command runs, or may run, the device linker.
bool links_device_code(const CompileCommand& command);
bool has_device_code(const CompileCommand& command);

/// Whether a function's metrics in its report say nothing about its caller's.
bool has_separate_functions(const CompileCommand& command);

/// The file that a source is compiled or linked into.
std::string output_for(const CompileCommand& command, const std::string& source);
/// That of its first source, or of its link.
std::string main_output(const CompileCommand& command);

/// The depfile that -MD writes when no -MF names one.
std::string usual_depfile(const CompileCommand& command);

/// The files that a depfile, or the output of -M, lists.
Strings parse_depfile(std::string_view text);
/// The same for standard output, where a compiler or its wrapper may print other lines too. Only rules for `source`
/// count.
Strings parse_header_list(std::string_view printed, std::string_view source);

inline void append(Strings& words, const Strings& more) {
  words.insert(words.end(), more.begin(), more.end());
}

}  // namespace regblame::toolchains
