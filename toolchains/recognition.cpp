#include "toolchains/recognition.hpp"

#include <algorithm>
#include <mutex>

#include "toolchains/registry.hpp"

namespace regblame::toolchains {
namespace {

bool has_wrappers_name(std::string_view program) {
  const std::string_view name = file_name(program);
  const Strings wrappers{"mpicc",   "mpicxx", "mpic++", "mpiCC", "mpif77", "mpif90",
                         "mpifort", "hipcc",  "ftn",    "f95",   "CC"};
  return name.ends_with("nvcc_wrapper") || std::ranges::count(wrappers, name.substr(0, name.find('.'))) > 0;
}

/// Kokkos puts "kokkos_launch_compiler WRAPPER COMPILER" in front of each command. It runs the wrapper in the
/// compiler's place for what depends on Kokkos, and else the command as it is.
Strings without_dispatcher(Strings words) {
  constexpr std::ptrdiff_t own_words = 3;
  if (file_name(words.front()) != "kokkos_launch_compiler" || std::ssize(words) <= own_words) return words;
  const std::string wrapper = words[1];
  const std::string compiler = words[2];
  const auto program = std::find_if_not(words.begin() + own_words, words.end() - 1, is_launcher);
  words.erase(words.begin(), program);
  if (words.front() == compiler && std::ranges::count(words, "-DKOKKOS_DEPENDENCE") > 0) words.front() = wrapper;
  return words;
}

bool is_given_device_code(const Strings& arguments, const CommandContext& context) {
  if (std::ranges::none_of(arguments,
                           [](const std::string& word) { return word == "-c" || word == "-dc" || word == "-o"; }))
    return false;
  CommandContext without_files = plain_context();
  without_files.variable = context.variable;
  return std::ranges::any_of(all_toolchains(), [&](const Toolchain* toolchain) {
    const CompileCommand command = toolchain->parse(arguments, without_files);
    return command.product != Product::nothing &&
           (!command.sources.empty() || (command.relocatable && !command.objects.empty()));
  });
}

std::string version_output(const std::string& program, const Machine& machine) {
  const system::Outcome outcome = machine.ask_once({program, "--version"});
  return outcome.out + outcome.err;
}

}  // namespace

bool is_launcher(std::string_view program) {
  const std::string_view name = file_name(program);
  return name == "ccache" || name == "sccache" || name == "buildcache" || name == "regblame-launch";
}

bool may_be_compiler(std::string_view program) {
  if (program.starts_with('-')) return false;
  return owner_of(program) != nullptr || has_wrappers_name(program) || file_name(program) == "kokkos_launch_compiler";
}

const Toolchain* toolchain_behind(const std::string& program, const Machine& machine) {
  if (const Toolchain* const owner = owner_of(program)) return owner;
  const std::string output = version_output(program, machine);
  for (const Toolchain* toolchain : all_toolchains()) {
    if (toolchain->version_in(output)) return toolchain;
  }
  return nullptr;
}

std::optional<Recognised> recognise(const Strings& given, const CommandContext& context, const Machine& machine) {
  const Strings words = without_dispatcher(given);
  const Strings arguments(words.begin() + 1, words.end());
  if (!may_be_compiler(words.front()) && !is_given_device_code(arguments, context)) return std::nullopt;
  const std::optional<std::string> program = machine.find_program(words.front());
  if (!program) return std::nullopt;
  Recognised found{
      .toolchain = toolchain_behind(*program, machine), .compiler = {.call = {*program, arguments}}, .command = {}};
  if (found.toolchain == nullptr) return std::nullopt;
  if (owner_of(*program) == nullptr) found.compiler = found.toolchain->unwrap(found.compiler.call, machine);
  for (const Toolchain* other : all_toolchains()) {
    if (other->takes_over(*found.toolchain, found.compiler.call.arguments, context)) found.toolchain = other;
  }
  found.command = found.toolchain->parse(found.compiler.call.arguments, context);
  return found;
}

std::string version_of(const Toolchain& toolchain, const std::string& compiler, const Machine& machine) {
  return toolchain.version_in(version_output(compiler, machine))
      .value_or(toolchain.traits().name + " of unknown version");
}

Machine local_machine(const fs::path& directory) {
  const auto run = [directory](const Strings& command) {
    system::Environment environment = system::current_environment();
    environment["REGBLAME_DISABLE"] = "1";
    return system::run({.arguments = command,
                        .directory = system::is_present(directory) ? directory : fs::path(),
                        .environment = environment});
  };
  const auto find = [directory](const std::string& word) -> std::optional<std::string> {
    const std::vector<fs::path> found = system::find_programs(word, system::variable("PATH"), directory);
    if (found.empty()) return std::nullopt;
    return found.front().lexically_normal().string();
  };
  const auto run_once = [run](const Strings& command) {
    static std::mutex mutex;
    static std::map<Strings, system::Outcome> known;
    const std::scoped_lock lock(mutex);
    if (!known.contains(command)) known[command] = run(command);
    return known[command];
  };
  return {.find_program = find, .ask_once = run_once, .ask = run};
}

}  // namespace regblame::toolchains
