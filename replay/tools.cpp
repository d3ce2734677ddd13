#include "replay/tools.hpp"

#include "system/interrupt.hpp"
#include "toolchains/registry.hpp"

namespace regblame::replay {
namespace {

std::optional<fs::path> beside(const fs::path& compiler, const std::string& name) {
  if (compiler.empty()) return std::nullopt;
  for (const fs::path& tool : {system::real_path(compiler).parent_path() / name, compiler.parent_path() / name}) {
    if (system::is_present(tool)) return tool;
  }
  return std::nullopt;
}

}  // namespace

std::optional<fs::path> find_tool(const std::string& name, const fs::path& compiler) {
  if (auto tool = beside(compiler, name)) return tool;
  if (auto tool = system::find_program(name)) return tool;
  for (const toolchains::Toolchain* toolchain : toolchains::all_toolchains()) {
    for (const std::string& program : toolchain->traits().usual_programs) {
      if (auto tool = beside(system::find_program(program).value_or(fs::path()), name)) return tool;
    }
  }
  return std::nullopt;
}

ToolRunner tool_runner(const fs::path& compiler) {
  return [compiler](const std::string& name, Strings arguments, std::string_view input) -> std::optional<ToolOutput> {
    const std::optional<fs::path> tool = find_tool(name, compiler);
    if (!tool) return std::nullopt;
    const system::ScratchDirectory directory;
    system::write_file(directory.path() / "binary", input);
    arguments.insert(arguments.begin(), *tool);
    arguments.push_back(directory.path() / "binary");
    system::Outcome outcome = system::run({arguments});
    return ToolOutput{std::move(outcome.out), std::move(outcome.err)};
  };
}

}  // namespace regblame::replay
