// Scripts in front of nvcc. Most hand their arguments on; Kokkos's translates them from gcc's, and MPI's add to them.

#include <algorithm>

#include "toolchains/nvcc/toolchain.hpp"

namespace regblame::toolchains::nvcc {
namespace {

bool is_kokkos_wrapper(const std::string& program) {
  constexpr std::int64_t largest_script = 1 << 20;
  return system::stamp_of(program.c_str()).value_or(system::FileStamp{}).size < largest_script &&
         contains(system::read_regular_file(program).value_or(""), "--nvcc-wrapper-show");
}

/// The command that a script prints, and does not run, when `option` is given.
std::optional<Call> shown_call(const Call& call, const std::string& option, const Machine& machine) {
  Strings command{call.program, option};
  append(command, call.arguments);
  const system::Outcome outcome = machine.ask(command);
  const Strings lines = split(outcome.out, "\n");
  if (outcome.status != 0 || lines.empty()) return std::nullopt;
  // The line is not quoted. Where the user's arguments stand in it as they were given, they keep their blanks.
  const std::string line = lines.back().substr(0, lines.back().find(" && ")) + " ";
  const std::string given = " " + join(call.arguments, " ") + " ";
  const std::size_t start = line.find(given);
  Strings words = split(line.substr(0, start), " ");
  if (start != std::string::npos) {
    append(words, call.arguments);
    append(words, split(line.substr(start + given.size()), " "));
  }
  const std::optional<std::string> program = words.empty() ? std::nullopt : machine.find_program(words.front());
  if (!program) return std::nullopt;
  return Call{*program, {words.begin() + 1, words.end()}};
}

/// Kokkos's wrapper writes the depfile with a second command.
Strings depfile_options(const Strings& arguments) {
  Strings options;
  for (std::size_t at = 0; at < arguments.size(); ++at) {
    if (arguments[at] == "-MD" || arguments[at] == "-MMD") options.push_back(arguments[at]);
    if (arguments[at] == "-MF" && at + 1 < arguments.size()) append(options, {"-MF", arguments[at + 1]});
  }
  return options;
}

/// Whether the script has nvcc take C++ files for CUDA, as nvcc_wrapper and hipcc do.
bool implies_cuda(const std::string& program, const Machine& machine) {
  const system::Outcome plan = machine.ask_once({program, "--dryrun", "-c", "regblame-probe.cpp"});
  if (contains(plan.err, "#$ ")) return contains(plan.err, "cicc");
  return contains(file_name(program), "nvcc_wrapper") || file_name(program) == "hipcc";
}

bool has_cpp_source(const Strings& arguments) {
  const Strings suffixes{".cpp", ".cc", ".cxx", ".C", ".c++", ".hip"};
  return std::ranges::any_of(arguments, [&](const std::string& word) {
    return !word.starts_with('-') && std::ranges::count(suffixes, extension(word)) > 0;
  });
}

Unwrapped unwrap_compiler_script(const Call& call, const Machine& machine) {
  Unwrapped result{.call = call};
  if (is_kokkos_wrapper(call.program)) {
    result.unusable_flags = {"-Xnvlink=-v"};  // it would give that to the host compiler
    if (const std::optional<Call> shown = machine.ask ? shown_call(call, "--show", machine) : std::nullopt) {
      result.call = *shown;
      append(result.call.arguments, depfile_options(call.arguments));
      if (!toolchain().owns(file_name(shown->program))) result.call.arguments = {"--version"};  // --host-only
      return result;
    }
    result.has_exact_flags = false;
  }
  if (has_cpp_source(call.arguments) && implies_cuda(call.program, machine))
    result.call.arguments.insert(result.call.arguments.begin(), "-x=cu");
  return result;
}

}  // namespace

Unwrapped unwrap_script(const Call& call, const Machine& machine) {
  if (!file_name(call.program).starts_with("mpi")) return unwrap_compiler_script(call, machine);
  const std::optional<Call> shown = machine.ask ? shown_call(call, "-show", machine) : std::nullopt;
  if (shown && toolchain().owns(file_name(shown->program))) return {.call = *shown};
  Unwrapped result = unwrap_compiler_script(shown.value_or(call), machine);
  result.has_exact_flags = result.has_exact_flags && machine.ask;
  return result;
}

}  // namespace regblame::toolchains::nvcc
