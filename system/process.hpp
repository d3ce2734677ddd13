#pragma once
// Other programs, run to their end with their output kept.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "system/files.hpp"

namespace regblame::system {

using Environment = std::map<std::string, std::string>;

Environment current_environment();

/// Empty if the variable is not set.
std::string variable(const char* name);
std::string variable(const Environment& environment, const std::string& name);

/// Whether a variable's value means "on".
bool is_on(const std::string& value);

struct Command {
  std::vector<std::string> arguments{};
  fs::path directory{};                      ///< empty: this process's
  std::optional<Environment> environment{};  ///< none: this process's
  std::string input{};
  double most_seconds = 0;  ///< if not 0, it is killed after that, with all that it started
};

struct Outcome {
  int status = 0;  ///< 128 + signal if it was killed; 127 if it could not be started
  int signal = 0;
  std::string out;
  std::string err;
  bool timed_out = false;
};

/// Safe to call from several threads. After a deferred interrupt it throws Interrupted, and gives no outcome.
Outcome run(const Command& command);

/// Starts a program in a session of its own, in "/", with no descriptor of ours but `input` as its standard input,
/// no preloaded library, and none of the GIT_* variables that tie git to one repository. Returns its id.
int start_detached(const std::vector<std::string>& arguments, int input);

/// Every executable that `name` could mean, in the order of `search_path`.
std::vector<fs::path> find_programs(const std::string& name, const std::string& search_path, const fs::path& directory);
std::optional<fs::path> find_program(const std::string& name);

fs::path own_executable();
std::string machine_name();

/// The null-terminated array that exec takes. It points into `strings`.
std::vector<char*> c_strings(const std::vector<std::string>& strings);

}  // namespace regblame::system
