#include "daemon/compile/dependencies.hpp"

namespace regblame::daemon {
namespace {

std::string own_depfile(const Job& job) {
  return job.request->scratch + "/headers.d";
}

Strings absolute_files(Strings files, const std::string& directory) {
  const std::string prefix = directory + "/";

  for (std::string& file : files) {
    if (!file.starts_with('/')) file.insert(0, prefix);
  }
  return files;
}

/// -MMD leaves out what lies in an -isystem directory, and all that a "#pragma GCC system_header" file includes.
Strings from_depfile(const Job& job) {
  const toolchains::CompileCommand& command = job.command;
  if (!job.toolchain().can_list_inputs(command) || command.depfile_is_partial) return {};
  const std::string path = command.depfile.empty() ? own_depfile(job) : command.depfile;
  return absolute_files(toolchains::parse_depfile(system::read_regular_file(path).value_or("")),
                        job.request->directory);
}

}  // namespace

Strings depfile_flags(const Job& job) {
  // Where only device code is made, -MD repeats every #warning.
  const toolchains::CompileCommand& command = job.command;
  const bool can_add = command.depfile.empty() && command.product != toolchains::Product::device_code;
  if (!can_add || !job.toolchain().can_list_inputs(command) || job.request->scratch.empty()) return {};
  return {"-MD", "-MF", own_depfile(job)};
}

Strings side_command(const Job& job, const std::string& source, toolchains::Step step) {
  Strings words{"env"};
  for (const std::string& name : job.toolchain().traits().flag_variables) toolchains::append(words, {"-u", name});
  words.push_back(job.compiler);
  step.flags = job.command.flags;
  step.sources = {source};
  step.work_directory = job.request->scratch;
  if (step.goal != toolchains::Goal::header_list && step.output.empty()) step.output = job.request->scratch + "/side.o";
  toolchains::append(words, job.toolchain().arguments_for(step));
  return words;
}

std::vector<Dependencies> dependencies_of(const Job& job, const toolchains::Search& search, Probes& probes) {
  const Strings& sources = job.command.sources;
  std::vector<Dependencies> all;
  for (const std::string& source : sources) {
    auto inputs = job.toolchain().read_inputs(job.command, source, search);
    if (inputs) all.push_back(std::move(*inputs));
  }
  if (all.size() == sources.size()) return all;
  if (Strings files = from_depfile(job); !files.empty()) return {{.source = sources[0], .files = std::move(files)}};
  all.clear();
  for (const std::string& source : sources) {
    const system::Outcome* const listed =
        probes.outcome_of(side_command(job, source, {.goal = toolchains::Goal::header_list}));
    Dependencies& found = all.emplace_back(Dependencies{.source = source});
    if (is_ptx_file(found.source)) {
      found.files = {found.source};
    } else if (listed != nullptr && listed->status == 0) {
      found.files = absolute_files(toolchains::parse_header_list(listed->out, source), job.request->directory);
    }
  }
  return all;
}

}  // namespace regblame::daemon
