#include "engines/builds/launcher.hpp"

namespace regblame::engines {

fs::path launcher_program() {
  return system::own_executable().parent_path() / "regblame-launch";
}

system::Environment without_flag_variables(system::Environment environment, const TreeCommand& command) {
  for (const std::string& name : command.toolchain->traits().flag_variables) environment.erase(name);
  return environment;
}

system::Outcome run_through_launcher(const TreeCommand& command, const toolchains::Step& step,
                                     const system::Environment& environment) {
  Strings words{launcher_program(), command.compiler};
  toolchains::append(words, command.toolchain->arguments_for(step));
  fs::create_directories(fs::path(step.output).parent_path());
  return system::run({words, command.edge.directory, without_flag_variables(environment, command), ""});
}

}  // namespace regblame::engines
