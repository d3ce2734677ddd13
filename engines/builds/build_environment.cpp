#include "engines/builds/build_environment.hpp"

#include <unistd.h>

#include <algorithm>
#include <set>

#include "engines/builds/launcher.hpp"
#include "system/checkout.hpp"
#include "toolchains/recognition.hpp"
#include "toolchains/registry.hpp"

namespace regblame::engines {
namespace {

std::set<std::string> usual_compilers() {
  std::set<std::string> names;
  for (const toolchains::Toolchain* toolchain : toolchains::all_toolchains()) {
    for (const std::string& name : toolchain->traits().usual_programs) {
      if (system::find_program(name)) names.insert(name);
    }
  }
  return names;
}

/// A cache is among them, since on a hit it would not run the compiler's link.
std::set<std::string> programs_to_link() {
  std::set<std::string> names = usual_compilers();
  for (const std::string& directory : split(system::variable("PATH"), ":")) {
    for (const system::DirectoryEntry& entry : system::entries_of(directory)) {
      const bool is_cache = toolchains::is_launcher(entry.name) && !entry.name.starts_with("regblame");
      if ((is_cache || toolchains::owner_of(entry.name) != nullptr) && system::find_program(entry.name))
        names.insert(entry.name);
    }
  }
  return names;
}

bool names_the_session(const std::string& name) {
  const Strings prefixes{"GITHUB_", "RUNNER_", "ACTIONS_", "INPUT_", "CI_",      "GITLAB_",
                         "SLURM_",  "SSH_",    "XDG_",     "GIT_",   "REGBLAME_"};
  const Strings names{"PWD", "OLDPWD", "SHLVL", "_", "HOSTNAME", "TERM", "COLUMNS", "LINES", "TMPDIR"};
  const Strings secrets{"TOKEN", "SECRET", "PASSWORD", "CREDENTIAL"};
  return std::ranges::count(names, name) > 0 ||
         std::ranges::any_of(prefixes, [&](const std::string& prefix) { return name.starts_with(prefix); }) ||
         std::ranges::any_of(secrets, [&](const std::string& word) { return contains(name, word); });
}

bool is_in_file_name(char c) {
  return is_word_character(c) || c == '.' || c == '-' || c == '+';
}

}  // namespace

system::Environment with_launcher(system::Environment environment) {
  for (const char* name :
       {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "REGBLAME_DISABLE"})
    environment.erase(name);
  environment["REGBLAME_BUDGET"] = "off";
  // CMake takes a launcher, and must find the real compiler.
  for (const char* name : {"CMAKE_CUDA_COMPILER_LAUNCHER", "CMAKE_HIP_COMPILER_LAUNCHER"}) {
    std::string& launchers = environment[name];
    if (!contains(launchers, "regblame"))
      launchers = launcher_program().string() + (launchers.empty() ? "" : ";" + launchers);
  }
  for (const toolchains::Toolchain* toolchain : toolchains::all_toolchains()) {
    const toolchains::Traits& traits = toolchain->traits();
    const auto program =
        traits.cmake_variable.empty() ? std::nullopt : system::find_program(traits.usual_programs.front());
    if (program) environment.emplace(traits.cmake_variable, *program);
  }
  environment["PATH"] = launcher_program().parent_path().string() + ":" + environment["PATH"];
  return environment;
}

system::Environment with_links(system::Environment environment, const fs::path& links) {
  fs::remove_all(links);
  fs::create_directories(links);
  for (const std::string& name : programs_to_link()) fs::create_symlink(launcher_program(), links / name);
  environment["PATH"] = links.string() + ":" + environment["PATH"];
  return environment;
}

std::string redirected(const std::string& text, const fs::path& original, const fs::path& copy) {
  const std::string& root = original.native();
  std::string result;
  std::size_t copied = 0;
  for (std::size_t at = 0; root.size() > 1 && (at = text.find(root, at)) != std::string::npos; at += root.size()) {
    const std::size_t end = at + root.size();
    const bool follows_option = at >= 2 && text[at - 2] == '-';
    const bool starts_path = at == 0 || follows_option || (!is_in_file_name(text[at - 1]) && text[at - 1] != '/');
    if (!starts_path || (end < text.size() && is_in_file_name(text[end]))) continue;
    const std::string rest = text.substr(end, text.find_first_of(":;,\"' \t\n", end) - end);
    const bool is_only_the_users = system::is_present(root + rest) && !system::is_present(copy.native() + rest);
    if (is_only_the_users && system::build_tree_around(root + rest, original).value_or(original) == original) continue;
    result.append(text, copied, at - copied).append(copy.native());
    copied = end;
  }
  return result.append(text, copied);
}

Digest environment_digest(const std::string& command, const fs::path& root) {
  Strings parts;
  const auto add_outside_file = [&](const std::string& word) {
    constexpr std::int64_t largest_script = 1 << 20;
    const std::optional<system::FileStamp> stamp =
        word.starts_with('/') ? system::stamp_of(word.c_str()) : std::nullopt;
    if (stamp && stamp->regular && stamp->size <= largest_script && !system::path_within(word, root.native()) &&
        ::access(word.c_str(), R_OK) == 0)
      parts.push_back(system::read_file(word));
  };
  for (const std::string& word : split(command, " \t\n=;&|'\"")) add_outside_file(word);
  for (const auto& [name, value] : system::current_environment()) {
    const bool is_named = contains(command, "$" + name) || contains(command, "${" + name);
    if (is_named || name == "CMAKE_TOOLCHAIN_FILE") add_outside_file(value);
    if (!names_the_session(name) || (is_named && name != "PWD"))
      parts.push_back(name + "=" + replace_all(value, root.native(), "."));
  }
  const toolchains::Machine machine = toolchains::local_machine(root);
  for (const std::string& name : usual_compilers()) {
    const std::string program = machine.find_program(name).value_or(name);
    if (const toolchains::Toolchain* const toolchain = toolchains::toolchain_behind(program, machine))
      parts.push_back(version_of(*toolchain, program, machine));
  }
  return TextList(std::move(parts)).digest();
}

}  // namespace regblame::engines
