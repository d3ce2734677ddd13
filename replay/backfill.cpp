#include "replay/backfill.hpp"

#include <algorithm>

namespace regblame::replay {

namespace {

std::set<std::string> compilers_on_path() {
  std::set<std::string> names;
  for (const std::string& folder : core::split(system::variable("PATH"), ":")) {
    for (const system::FolderEntry& entry : system::entries_of(folder)) {
      if (toolchains::owner_of(entry.name) != nullptr && system::find_program(entry.name)) names.insert(entry.name);
    }
  }
  for (const toolchains::Toolchain* toolchain : toolchains::all_toolchains()) {
    for (const std::string& name : toolchain->traits().usual_programs) {
      if (system::find_program(name)) names.insert(name);
    }
  }
  return names;
}

}  // namespace

std::string first_error(std::string_view output) {
  const core::Strings lines = core::split(output, "\r\n");
  const auto error = std::ranges::find_if(
      lines, [](const std::string& line) { return core::contains(core::lowercase(line), "error"); });
  return lines.empty() ? "it gave no message"
                       : core::plain_line(error != lines.end() ? *error : lines.back()).substr(0, 300);
}

core::Record replay_at(Compiler& compiler, const std::string& commit, std::vector<core::Trial>& earlier,
                       bool& compiled) {
  compiler.prepare({commit});
  const auto known = std::ranges::find_if(earlier, [&](const core::Trial& trial) { return compiler.holds(trial); });
  compiled = known == earlier.end();
  const core::Trial trial = compiled ? compiler.compile({}) : *known;

  core::Record record{compiler.unit().measurement, trial.kernels, std::nullopt};
  core::Measurement& m = record.measurement;
  m.time = system::now();
  m.milliseconds = 0;
  m.head = commit;
  m.origin = core::Origin::replayed;
  m.commit_only = !trial.errors.empty();
  m.problem = m.commit_only ? "it does not compile with today's command: " + first_error(trial.errors) : "";
  if (compiled && !m.commit_only) earlier.push_back(trial);
  core::Strings inputs;
  std::map<std::string, core::Digest> generated;
  for (std::size_t at = 0; at < trial.files.size(); ++at) {
    const std::string& file = trial.files[at];
    if (!file.starts_with('/') && !compiler.scratch().is_generated(file)) {
      inputs.push_back(file);
      continue;
    }
    const core::Folders& folders = compiler.unit().recipe.folders;
    generated[system::path_within(file, folders.build_tree) ? fs::path(file).lexically_relative(folders.root).string()
                                                            : file] = trial.contents[at];
  }
  core::Strings entries;
  for (const auto& [path, content] : generated) entries.push_back(core::generated_entry(content, path));
  m.inputs = core::TextList(std::move(inputs));
  m.generated = core::TextList(std::move(entries));
  return record;
}

CommandRunner::CommandRunner(const fs::path& project_root, const fs::path& database, const std::string& build,
                             std::string command)
    : scratch_(project_root), environment_(system::current_environment()), command_(std::move(command)) {
  const fs::path launcher = system::own_executable().parent_path() / "regblame-launch";
  std::erase_if(environment_, [](const auto& entry) {
    return entry.first == "GIT_DIR" || entry.first == "GIT_WORK_TREE" || entry.first == "GIT_INDEX_FILE";
  });
  environment_["REGBLAME_DB"] = database;
  environment_["REGBLAME_ROOT"] = scratch_.root();
  environment_["REGBLAME_BUDGET"] = "off";
  if (!build.empty()) environment_["REGBLAME_BUILD"] = build;
  environment_.erase("REGBLAME_DISABLE");
  // CMake takes a launcher, and must find the real compiler; any other build finds links to the launcher on PATH.
  for (const char* name : {"CMAKE_CUDA_COMPILER_LAUNCHER", "CMAKE_HIP_COMPILER_LAUNCHER"}) {
    std::string& launchers = environment_[name];
    if (!core::contains(launchers, "regblame"))
      launchers = launcher.string() + (launchers.empty() ? "" : ";" + launchers);
  }
  // So ccache knows a compile again in the next scratch folder, and in the user's tree if that has base_dir.
  environment_["CCACHE_BASEDIR"] = scratch_.root();
  environment_["CCACHE_NOHASHDIR"] = "1";
  for (const toolchains::Toolchain* toolchain : toolchains::all_toolchains()) {
    const toolchains::Traits& traits = toolchain->traits();
    const auto program =
        traits.cmake_variable.empty() ? std::nullopt : system::find_program(traits.usual_programs.front());
    if (program) environment_.emplace(traits.cmake_variable, *program);
  }
  fs::create_directories(scratch_.file("links"));
  for (const std::string& name : compilers_on_path()) fs::create_symlink(launcher, scratch_.file("links") / name);
  environment_["PATH"] =
      scratch_.file("links").string() + ":" + launcher.parent_path().string() + ":" + environment_["PATH"];
}

system::Outcome CommandRunner::run_at(const Version& version) {
  scratch_.show(version);
  return system::run({{"sh", "-c", command_}, scratch_.root(), environment_, ""});
}

}  // namespace regblame::replay
