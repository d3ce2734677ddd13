#include "replay/tree_commands.hpp"

#include <algorithm>

#include "system/process.hpp"
#include "toolchains/nvhpc/parser.hpp"

namespace regblame::replay {
namespace {

bool is_operator(const std::string& word) {
  return word == "&&" || word == ";" || word == "||" || word == "|" || word.starts_with('>') || word.starts_with("2>");
}

/// An MPI wrapper may hide any compiler, so it counts only once it has been seen to be NVIDIA's.
bool is_gpu_compiler(const std::string& word) {
  const std::string_view name = core::file_name(word);
  return !word.starts_with('-') &&
         (core::is_nvcc(name) || ((name.starts_with("nv") || name.starts_with("pg")) && core::may_be_nvhpc(name)));
}

}  // namespace

core::Strings words_of(const ninja::Edge& edge) {
  return edge.arguments.empty() ? core::split_words(edge.command) : edge.arguments;
}

TreeCommand understand(ninja::Edge edge) {
  TreeCommand found{std::move(edge), {}, "", {}, true};
  if (found.edge.arguments.empty() && !core::contains(found.edge.command, "nv") &&
      !core::contains(found.edge.command, "pg"))
    return found;
  const core::Strings words = words_of(found.edge);
  const core::CommandContext context{
      [&](const std::string& path) { return system::real_path(found.edge.folder / path).string(); },
      [&](const std::string& path) {
        const auto text = system::read_file_if_present(path);
        found.complete = found.complete && text;
        return text.value_or("");
      },
      [](const std::string& name) { return system::variable(name.c_str()); }};
  for (auto start = words.begin(); start != words.end();) {
    const auto end = std::find_if(start, words.end(), is_operator);
    if (end - start == 2 && *start == "cd") found.edge.folder /= start[1];
    if (const auto compiler = std::find_if(start, end, is_gpu_compiler); compiler != end) {
      const core::Strings arguments(compiler + 1, end);
      core::CompileCommand parsed = core::is_nvcc(core::file_name(*compiler)) ? core::parse_nvcc(arguments, context)
                                                                              : core::parse_nvhpc(arguments, context);
      if (parsed.product != core::Product::nothing && (!parsed.sources.empty() || core::links_device_code(parsed))) {
        found.launchers.assign(start, compiler);
        found.compiler = *compiler;
        found.parsed = std::move(parsed);
        found.edge.output = core::output_for(found.parsed, found.parsed.sources.empty() ? "" : found.parsed.sources[0]);
        break;
      }
    }
    start = end == words.end() ? end : end + 1;
  }
  return found;
}

std::optional<std::vector<TreeCommand>> commands_of_tree(const fs::path& folder) {
  std::vector<ninja::Edge> edges;
  const fs::path database = folder / "compile_commands.json";
  if (const auto tree = ninja::Tree::at(folder)) {
    edges = tree->edges();
  } else if (const auto text = system::read_file_if_present(database, std::size_t{1} << 30)) {
    edges = ninja::parse_compile_commands(*text, database.string());
  } else {
    return std::nullopt;
  }
  std::vector<TreeCommand> commands;
  for (ninja::Edge& edge : edges) commands.push_back(understand(std::move(edge)));
  return commands;
}

}  // namespace regblame::replay
