// regblame-launch: stands in front of a compiler, or in its place through a link that bears its name.

#include <unistd.h>

#include "system/process.hpp"
#include "wrapper/launch.hpp"

namespace {

using namespace regblame;

constexpr std::string_view usage =
    "Usage: regblame-launch COMPILER [ARGUMENT...]\n"
    "Runs the compiler, records each kernel's registers, spills and stack, and holds them to the budget.\n"
    "\n"
    "Examples:\n"
    "  cmake -B build -DCMAKE_CUDA_COMPILER_LAUNCHER=regblame-launch\n"
    "  make NVCC='regblame-launch nvcc'\n";

/// Takes the directories with links to us off PATH, so that neither we nor a cache's link of the same name come back
/// here.
void leave_search_path(const std::string& name) {
  const fs::path self = system::own_executable();
  const std::string search_path = system::variable("PATH");
  std::string kept;
  for (std::size_t start = 0; start <= search_path.size();) {
    const std::size_t end = std::min(search_path.find(':', start), search_path.size());
    const std::string directory = search_path.substr(start, end - start);
    if (system::real_path(fs::path(directory) / name) != self) kept += ":" + directory;
    start = end + 1;
  }
  ::setenv("PATH", kept.empty() ? "" : kept.c_str() + 1, 1);
}

}  // namespace

int main(int count, char** words) try {
  std::vector<std::string> command(words, words + count);
  const std::string name = fs::path(command.at(0)).filename();
  if (name.starts_with("regblame")) {
    command.erase(command.begin());
  } else {
    leave_search_path(name);
    command[0] = name;
  }
  if (command.empty() || command[0].starts_with('-')) {
    const std::string option = command.empty() ? "" : command[0];
    const bool asked = option == "--help" || option == "-h" || option == "--version";
    system::write_all(asked ? STDOUT_FILENO : STDERR_FILENO,
                      option == "--version" ? "regblame-launch " REGBLAME_VERSION "\n" : usage);
    return asked ? 0 : 2;
  }
  return wrapper::launch(command);
} catch (const std::exception& error) {
  system::write_all(STDERR_FILENO, std::string("regblame: error: ") + error.what() + "\n");
  return 2;
}
