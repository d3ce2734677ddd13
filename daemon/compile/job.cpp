#include "daemon/compile/job.hpp"

#include <algorithm>

#include "system/checkout.hpp"
#include "toolchains/nvhpc/parser.hpp"

namespace regblame::daemon {
namespace {

/// The only variables that are stored. The rest may hold secrets.
constexpr const char* shaping_variables[] = {"PATH",
                                             "CPATH",
                                             "CPLUS_INCLUDE_PATH",
                                             "C_INCLUDE_PATH",
                                             "NVCC_CCBIN",
                                             "LD_LIBRARY_PATH",
                                             "CONDA_PREFIX",
                                             "CONDA_BUILD_SYSROOT",
                                             "NVHPC_CUDA_HOME",
                                             "OMPI_FC",
                                             "MPICH_FC",
                                             "PE_ENV"};

constexpr const char* unreadable_options = "an options file could not be read";

bool is_cache(std::string_view program) {
  const std::string_view name = core::file_name(program);
  return name == "ccache" || name == "sccache" || name == "buildcache" || name == "regblame-launch";
}

/// Looks past the links that caches put on PATH under the compiler's name.
std::optional<fs::path> find_compiler(const protocol::Compile& request, const std::string& word) {
  const std::string search_path = system::variable(request.environment, "PATH");
  for (const std::string& name : {word, std::string(core::file_name(word))}) {
    for (const fs::path& program : system::find_programs(name, search_path, request.folder)) {
      if (!is_cache(system::real_path(program).native())) return program.lexically_normal();
    }
    if (!system::is_present(fs::path(request.folder) / word)) break;
  }
  return std::nullopt;
}

bool is_configure_probe(const std::string& path) {
  const fs::path folder = fs::path(path).parent_path();
  if (core::contains(path, "/CMakeFiles/CMakeScratch/") || core::contains(path, "/CMakeFiles/CMakeTmp/")) return true;
  if (const auto version = core::between(path, "/CMakeFiles/", "/CompilerId");
      version && core::is_digit(version->front()))
    return true;
  if (const std::size_t meson = path.rfind("/meson-private/"); meson != std::string::npos)
    return system::is_present(path.substr(0, meson) + "/meson-logs");
  return core::file_name(path).starts_with("conftest.") && system::is_present(folder / "config.log");
}

/// An options file that cannot be read counts as empty, and leaves a reason to skip the compile.
core::CommandContext context_of(const protocol::Compile& request, std::string& skip_reason) {
  const auto read_file = [&skip_reason](const std::string& path) {
    try {
      // A pipe can be read only once, and that is for the compiler.
      if (system::stamp_of(path.c_str()).value_or(system::FileStamp{}).regular)
        return system::read_file(path, std::size_t{64} << 20);
      skip_reason = unreadable_options;
    } catch (const std::runtime_error&) {
      skip_reason = unreadable_options;
    }
    return std::string();
  };
  return {[&request](const std::string& path) { return system::real_path(fs::path(request.folder) / path).string(); },
          read_file, [&request](const std::string& name) { return system::variable(request.environment, name); }};
}

/// For a program that is no compiler of ours, and is given CUDA sources all the same.
bool understand_unknown(Job& job, const std::string& program, const core::Strings& arguments,
                        const core::CommandContext& context) {
  if (std::ranges::count(arguments, "-c") + std::ranges::count(arguments, "-dc") +
          std::ranges::count(arguments, "-o") ==
      0)
    return false;
  if (std::ranges::count(arguments, "-E") + std::ranges::count(arguments, "-M") > 0) return false;
  for (const std::string& argument : arguments) {
    if (!argument.starts_with('-') && core::is_gpu_source(argument))
      job.command.sources.push_back(context.resolve(argument));
  }
  job.command.product = core::Product::object;
  job.command.output_folder = job.request->folder;
  job.skip_reason = std::string(core::file_name(program)) + " is not a compiler that regblame knows";
  return !job.command.sources.empty();
}

std::vector<core::PlannedOutput> outputs_of(const core::CompileCommand& command) {
  std::vector<core::PlannedOutput> outputs;
  for (const std::string& source : command.sources.empty() ? core::Strings{""} : command.sources) {
    const std::string path = core::output_for(command, source);
    outputs.push_back({path, system::stamp_of(path.c_str()).value_or(system::FileStamp{}).changed_at});
  }
  return outputs;
}

}  // namespace

std::vector<const system::Outcome*> probe(const protocol::Compile& request,
                                          const std::vector<core::Strings>& commands) {
  std::vector<const system::Outcome*> outcomes;
  ProbesNeeded missing;
  for (const core::Strings& command : commands) {
    const auto done = std::ranges::find(request.probes, command, &protocol::Probe::arguments);
    if (done == request.probes.end()) {
      missing.commands.push_back(command);
    } else {
      outcomes.push_back(&done->outcome);
    }
  }
  if (!missing.commands.empty()) throw ProbesNeeded(std::move(missing));
  return outcomes;
}

system::Outcome Toolchains::remembered(const protocol::Compile& request, const core::Strings& command) {
  // A script such as ftn becomes another compiler when another module is loaded.
  const system::FileStamp stamp = system::stamp_of(command.at(0).c_str()).value_or(system::FileStamp{});
  std::string key = core::join(command, "\n") + std::to_string(stamp.inode) + " " + std::to_string(stamp.changed_at);
  for (const char* name : shaping_variables) key += "\n" + system::variable(request.environment, name);
  const std::scoped_lock lock(mutex_);
  if (const auto known = known_.find(key); known != known_.end()) return known->second;
  const system::Outcome& outcome = *probe(request, {command}).front();
  return outcome.signal != 0 ? outcome : known_[key] = outcome;
}

bool Toolchains::understand_nvhpc(Job& job, const core::Strings& arguments, const core::CommandContext& context) {
  const protocol::Compile& request = *job.request;
  job.command = core::parse_nvhpc(arguments, context);
  if (job.command.product == core::Product::nothing) return false;
  const system::Outcome version = remembered(request, {job.compiler, "--version"});
  job.toolchain = core::nvhpc_version(version.out + version.err);
  if (job.toolchain.empty()) return false;  // mpif90 and ftn may be gfortran
  for (const std::string& flag : core::nvhpc_report_flags(job.command)) {
    // An unknown switch is an error, so each is tried once for each compiler.
    if (remembered(request, {job.compiler, flag, "--version"}).status == 0) job.report_flags.push_back(flag);
  }
  if (job.report_flags.empty()) job.skip_reason = "the compiler takes no flag for a resource report";
  return true;
}

std::optional<Job> Toolchains::understand(const protocol::Compile& request) {
  const auto word = std::ranges::find_if_not(request.arguments, is_cache);
  if (word == request.arguments.end()) return std::nullopt;
  const std::string_view name = core::file_name(*word);
  const bool nvcc = core::is_nvcc(name);
  const auto compiler = nvcc || core::may_be_nvhpc(name) ? find_compiler(request, *word) : std::nullopt;

  Job job;
  job.request = &request;
  job.compiler = compiler.value_or(fs::path()).string();
  const core::Strings arguments(word + 1, request.arguments.end());
  const core::CommandContext context = context_of(request, job.skip_reason);
  try {
    if (!compiler) {
      if (nvcc || !understand_unknown(job, *word, arguments, context)) return std::nullopt;
    } else if (nvcc) {
      job.command = core::parse_nvcc(arguments, context);
    } else if (!understand_nvhpc(job, arguments, context)) {
      return std::nullopt;
    }
  } catch (const std::runtime_error&) {
    job.skip_reason = unreadable_options;
  }
  const core::CompileCommand& command = job.command;
  const bool has_device_code =
      !command.sources.empty() || core::links_device_code(command) || job.skip_reason == unreadable_options;
  if (command.product == core::Product::nothing || !has_device_code) return std::nullopt;
  const std::string output = core::output_for(command, command.sources.empty() ? "" : command.sources[0]);
  if (is_configure_probe(output) || std::ranges::any_of(command.sources, is_configure_probe)) return std::nullopt;
  if (command.runs_program) job.skip_reason = "the command also runs the program (--run)";
  if (nvcc) {
    const system::Outcome version = remembered(request, {job.compiler, "--version"});
    job.toolchain =
        "nvcc " + std::string(core::trim(core::between(version.out, ", V", "\n").value_or("of unknown version")));
    job.report_flags = core::report_flags(command);
  }
  job.folders = {request.root, "", toolkit_of(job.compiler)};
  job.scan_outputs = system::variable(request.environment, "REGBLAME_SCAN_OUTPUTS");
  std::tie(job.build, job.folders.build_tree) = system::build_of(job.usual_path(output), request.root);
  if (job.folders.build_tree.empty())
    job.folders.build_tree = system::variable(request.environment, "REGBLAME_SCAN_TREE");
  if (const std::string named = system::variable(request.environment, "REGBLAME_BUILD"); !named.empty())
    job.build = named;
  job.outputs = outputs_of(command);
  return job;
}

std::string toolkit_of(const std::string& compiler) {
  if (compiler.empty()) return {};
  const fs::path prefix = system::real_path(compiler).parent_path().parent_path();
  return system::is_present(prefix / "nvvm") || system::is_present(prefix / "include_acc") ? prefix.string() : "";
}

std::string output_name(const std::string& output, const core::Folders& folders) {
  return system::path_within(output, folders.build_tree.empty() ? folders.root : folders.build_tree).value_or(output);
}

core::Invocation invocation_of(const Job& job, const std::string& source) {
  core::Invocation invocation{job.command.family, job.compiler, job.request->folder, source, job.command.flags, {}};
  for (const char* name : shaping_variables) {
    const std::string value = system::variable(job.request->environment, name);
    if (!value.empty()) invocation.environment.push_back(name + ("=" + value));
  }
  return invocation;
}

}  // namespace regblame::daemon
