// regblame: the command line.

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>

#include "cli/command_table.hpp"
#include "engines/builds/launcher.hpp"
#include "engines/session.hpp"
#include "output/text/diagnostics.hpp"
#include "system/foreground.hpp"
#include "system/interrupt.hpp"
#include "toolchains/recognition.hpp"

namespace {

using namespace regblame;

/// "regblame nvcc ..." launches, as ccache users expect.
bool is_compiler(const std::string& word) {
  const std::vector<cli::CommandSpec> commands = cli::command_table();
  if (word.starts_with('-') || std::ranges::count(commands, word, &cli::CommandSpec::name) > 0) return false;
  const bool looks_like_one =
      contains(word, "/") || contains(word, "++") || word.ends_with("cc") || word.ends_with("fortran");
  return looks_like_one || toolchains::is_launcher(word) || toolchains::may_be_compiler(word);
}

}  // namespace

int main(int count, char** words) try {
  system::prepare_to_supervise();
  Strings arguments(words + 1, words + count);
  if (!arguments.empty() && is_compiler(arguments[0])) {
    arguments.insert(arguments.begin(), engines::launcher_program().string());
    system::become(arguments);
  }
  cli::Exit status = cli::fine;
  if (const auto options = cli::parse_arguments(arguments, status)) {
    std::error_code error;
    if (!options->directory.empty()) fs::current_path(options->directory, error);
    if (error) throw std::system_error(error, "cannot change to " + options->directory);
    engines::Session session(options->session_options, protocol::project_around(fs::current_path()));
    status = options->run(session);
  }
  if (std::fflush(stdout) != 0) system::throw_errno("cannot write the output");
  system::throw_if_interrupted();
  return status;
} catch (const system::Interrupted& interrupt) {
  system::die_of(interrupt.signal);
} catch (const analysis::FileError& error) {
  output::complain(output::diagnostic_for(error));
  return cli::cannot_tell;
} catch (const std::exception& error) {
  output::complain(std::string("regblame: error: ") + error.what());
  return cli::cannot_tell;
}
