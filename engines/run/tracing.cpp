#include "engines/run/tracing.hpp"

#include <algorithm>
#include "output/format/terminal.hpp"
#include "system/foreground.hpp"
#include "toolchains/registry.hpp"

namespace regblame::engines {
namespace {

constexpr const char* injection_variable = "CUDA_INJECTION64_PATH";

/// Where the library looks for CUPTI, unless the program has loaded its own.
Strings directories_with_cupti() {
  Strings toolkits{system::variable("CUDA_HOME"), system::variable("CUDA_PATH")};
  for (const toolchains::Toolchain* toolchain : toolchains::all_toolchains()) {
    if (const auto compiler = system::find_program(toolchain->traits().usual_programs.front()))
      toolkits.push_back(toolchain->toolkit_of(*compiler));
  }
  toolkits.insert(toolkits.end(), {system::variable("CONDA_PREFIX"), "/usr/local/cuda"});
  Strings directories;
  for (const std::string& toolkit : toolkits) {
    for (const char* directory : {"/extras/CUPTI/lib64", "/lib64", "/lib"}) {
      if (!toolkit.empty() && system::is_present(toolkit + directory)) directories.push_back(toolkit + directory);
    }
  }
  return directories;
}

/// The first word that names a program, past those that only start another. The words after it are its own.
std::string program_in(const Strings& command) {
  const Strings starters{"mpirun", "mpiexec", "srun",    "jsrun", "aprun",   "flux",
                         "env",    "time",    "timeout", "nice",  "numactl", "taskset"};
  for (const std::string& word : command) {
    if (std::ranges::count(starters, file_name(word)) == 0 && system::find_program(word)) return word;
  }
  return {};
}

/// The driver loads one such library, and these tools refuse to run beside another. Empty if there is none.
std::string sign_of_another_profiler(const Strings& command) {
  for (const auto& [name, value] : system::current_environment()) {
    const bool is_a_tools = name == injection_variable || name.starts_with("NV_NSIGHT_INJECTION") ||
                            name.starts_with("NV_COMPUTE_PROFILER") || name.starts_with("NV_SANITIZER_INJECTION");
    if (is_a_tools && !value.empty()) return name + " is set";
  }
  const Strings tools{"ncu", "nsys", "nvprof", "compute-sanitizer"};
  const std::string program = program_in(command);
  return std::ranges::count(tools, file_name(program)) > 0 ? "the command runs " + program : "";
}

constexpr const char* nothing_came =
    "no process of the program loaded the CUDA driver. If this machine has no driver, run it on one with a GPU, with "
    "-o FILE if the repository is not there; else its environment was cleared on the way";

/// The program takes this process's place, since Nsight Compute waits for the process that it started to report.
[[noreturn]] void run_untraced(const Strings& command, const std::string& obstacle) {
  output::note("no launch is recorded: " + obstacle);
  system::become(command);
}

}  // namespace

fs::path trace_library() {
  return (system::own_executable().parent_path() / REGBLAME_TRACE_LIBRARY).lexically_normal();
}

system::Environment tracing_variables(const fs::path& directory) {
  return {{injection_variable, trace_library()},
          {"REGBLAME_TRACE_FOLDER", directory},
          {"REGBLAME_CUPTI_FOLDERS", join(directories_with_cupti(), ":")}};
}

analysis::Trace trace_in(const fs::path& directory, std::int64_t began) {
  Strings files;
  for (const system::DirectoryEntry& entry : system::entries_of(directory)) {
    if (entry.name.ends_with(".trace")) files.push_back(system::read_regular_file(directory / entry.name).value_or(""));
  }
  return analysis::read_traces(files, began);
}

TracedRun run_traced(const Strings& command, const fs::path& parent) {
  const fs::path library = trace_library();
  if (const std::string sign = sign_of_another_profiler(command); !sign.empty())
    run_untraced(command, "another profiler is attached (" + sign + "); run without it");
  if (!system::is_present(library)) run_untraced(command, library.string() + " is missing; install regblame again");
  std::optional<system::TemporaryDirectory> directory;
  try {
    directory.emplace(".regblame-run-", parent);
  } catch (const std::runtime_error& error) {
    run_untraced(command, error.what());
  }

  const std::int64_t began = system::now();
  const system::Outcome outcome = system::run_attached(command, tracing_variables(directory->path()));
  analysis::Trace trace = trace_in(directory->path(), began);
  if (trace.processes == 0) trace.problems.emplace_back(nothing_came);
  if (trace.runs.empty() && trace.problems.empty())
    trace.problems.emplace_back("the program launched no kernel, or ended before one was flushed");
  return {outcome, std::move(trace)};
}

}  // namespace regblame::engines
