#include "daemon/compile/dependencies.hpp"

#include <algorithm>
#include <set>

#include "toolchains/nvhpc/parser.hpp"

namespace regblame::daemon {
namespace {

/// With several sources only the last one's list survives, and with -cubin or -ptx, -MD repeats every #warning.
bool one_depfile_will_do(const core::CompileCommand& command) {
  return command.family == core::Family::nvcc && command.sources.size() == 1 && command.host_sources == 0;
}

core::Strings absolute_files(std::string_view depfile, const std::string& folder) {
  const std::string prefix = folder + "/";
  core::Strings files = core::parse_depfile(depfile);
  for (std::string& file : files) {
    if (!file.starts_with('/')) file.insert(0, prefix);
  }
  return files;
}

/// -MMD leaves out what lies in an -isystem folder, and all that a "#pragma GCC system_header" file includes.
core::Strings from_depfile(const Job& job) {
  const core::CompileCommand& command = job.command;
  if (!one_depfile_will_do(command) || command.depfile_omits_system) return {};
  const std::string& path = command.depfile.empty() ? job.request->scratch : command.depfile;
  return absolute_files(system::read_regular_file(path).value_or(""), job.request->folder);
}

/// Follows include lines, line markers and used modules. A module counts through its .mod file.
Dependencies from_text(const Job& job, const std::string& given) {
  Dependencies found{given, {}};
  std::set<std::string> seen;
  core::Strings waiting{given};
  while (!waiting.empty()) {
    const fs::path file = waiting.back();
    waiting.pop_back();
    if (!seen.insert(file.string()).second || system::path_within(file.native(), job.folders.toolkit) ||
        file.native().starts_with("/usr/include/"))
      continue;
    const auto references =
        core::references_in(file.extension() == ".mod" ? "" : system::read_file_if_present(file).value_or(""));
    const auto look_for = [&](const std::string& name) {
      core::Strings folders{job.request->folder, file.parent_path().string(),
                            fs::path(found.source).parent_path().string()};
      folders.insert(folders.end(), job.command.system_folders.begin(), job.command.system_folders.end());
      for (const std::string& folder : folders) {
        const fs::path path = system::real_path(fs::path(folder) / name);
        if (system::stamp_of(path).value_or(system::FileStamp{}).regular) return waiting.emplace_back(path.string());
      }
      return std::string();
    };
    // CMake's Ninja generator compiles a preprocessed copy.
    const std::string origin = file == given && !references.origin.empty() ? look_for(references.origin) : "";
    if (origin.empty() || origin == given) {
      found.files.push_back(file.string());
    } else {
      found.source = origin;
    }
    for (const std::string& name : references.marked) look_for(name);
    for (const std::string& name : references.included) look_for(name);
    for (const std::string& name : references.modules) look_for(name + ".mod");
  }
  return found;
}

}  // namespace

core::Strings depfile_flags(const Job& job) {
  const core::CompileCommand& command = job.command;
  if (!one_depfile_will_do(command) || !command.depfile.empty() || command.product == core::Product::device_code ||
      job.request->scratch.empty())
    return {};
  return {"-MD", "-MF", job.request->scratch};
}

core::Strings side_command(const Job& job, const std::string& source, const core::Strings& ending) {
  // What those variables hold is among the flags already.
  core::Strings words{"env", "-u", "NVCC_PREPEND_FLAGS", "-u", "NVCC_APPEND_FLAGS", job.compiler};
  words.insert(words.end(), job.command.flags.begin(), job.command.flags.end());
  if (job.command.family == core::Family::nvcc && !source.ends_with(".ptx")) words.emplace_back("-x=cu");
  words.insert(words.end(), ending.begin(), ending.end());
  words.push_back(source);
  return words;
}

std::vector<Dependencies> dependencies_of(const Job& job) {
  const core::Strings& sources = job.command.sources;
  std::vector<Dependencies> all;
  if (job.command.family == core::Family::nvhpc) {
    for (const std::string& source : sources) all.push_back(from_text(job, source));
    return all;
  }
  if (core::Strings files = from_depfile(job); !files.empty()) {
    all.push_back({sources[0], std::move(files)});
    return all;
  }
  std::vector<core::Strings> commands;
  for (const std::string& source : sources) commands.push_back(side_command(job, source, {"-M"}));
  for (const system::Outcome* listed : probe(*job.request, commands)) {
    const std::string& source = sources[all.size()];
    all.push_back({source, source.ends_with(".ptx")
                               ? core::Strings{source}
                               : absolute_files(listed->status == 0 ? listed->out : "", job.request->folder)});
  }
  return all;
}

}  // namespace regblame::daemon
