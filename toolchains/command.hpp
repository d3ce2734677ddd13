#pragma once
// What a compiler's command line asks for.

#include <functional>

#include "core/text.hpp"
#include "targets/nvidia/report_line.hpp"

namespace regblame::core {

enum class Family { nvcc, nvhpc };

enum class Product {
  nothing,      ///< a version, preprocessed text, a list of headers
  object,       ///< -c, -dc, -lib
  device_code,  ///< -cubin, -fatbin, -ptx
  device_link,
  program,  ///< or a shared library
};

struct CompileCommand {
  Family family = Family::nvcc;
  Product product = Product::program;

  // Paths are absolute, with links resolved.
  Strings sources;  ///< those that hold device code
  Strings objects;  ///< objects and archives to link
  Strings libraries;
  Strings library_folders;
  Strings system_folders;
  std::string output;  ///< empty if the compiler chooses
  std::string output_folder;
  std::string output_suffix;  ///< that of -cubin, -fatbin, -ptx or -lib
  std::string depfile;        ///< empty if the command writes none
  bool depfile_omits_system = false;
  std::size_t host_sources = 0;

  /// All that shapes the device code, one word for each option and in one spelling: enough to compile it again.
  Strings flags;
  Strings architectures;  ///< the real ones that the command names

  bool relocatable = false;
  bool link_time_optimised = false;
  bool debug = false;
  bool threaded = false;
  bool runs_program = false;
  ShownReports shown;
};

/// What a command line needs from the world around it.
struct CommandContext {
  std::function<std::string(const std::string& path)> resolve;
  std::function<std::string(const std::string& path)> read_file;
  std::function<std::string(const std::string& name)> variable;
};

/// By the program's name.
bool is_nvcc(std::string_view name);

/// `arguments` follow the compiler's name. Options files and NVCC_*_FLAGS are read too.
CompileCommand parse_nvcc(const Strings& arguments, const CommandContext& context);

/// Whether the command runs, or may run, the device linker.
bool links_device_code(const CompileCommand& command);

/// The flags that make the compiler print its figures, and nothing else.
Strings report_flags(const CompileCommand& command);

/// The file that a source is compiled or linked into.
std::string output_for(const CompileCommand& command, const std::string& source);

/// Folders whose place differs from one machine or checkout to the next.
struct Folders {
  std::string root;
  std::string build_tree;
  std::string toolkit;
  bool operator==(const Folders&) const = default;
};

/// Whether a folder holds headers of the toolkit, or of the C and C++ libraries. Those are never read: the toolchain
/// stands for them. A library that merely lies beside them is an input like any other.
bool is_system_folder(const std::string& folder, const Folders& folders, bool toolkit_is_conda);

/// Flags as they are compared and shared: with no absolute path in them.
Strings portable_flags(const Strings& flags, const Folders& folders);

/// An absolute path as "<outside>/" and its last two parts; any other as it is.
std::string portable_path(const std::string& path);

/// Replaces a folder at the start of any path in `text`.
std::string replace_folder(std::string_view text, std::string_view folder, std::string_view replacement);

/// Whether a flag only chooses architectures.
bool is_architecture_flag(std::string_view flag);

/// The files that a depfile, or the output of -M, lists.
Strings parse_depfile(std::string_view text);

}  // namespace regblame::core
