#include "replay/tree_commands.hpp"

#include <algorithm>

#include "system/process.hpp"
#include "toolchains/recognition.hpp"
#include "toolchains/registry.hpp"

namespace regblame::replay {
namespace {

bool is_operator(const std::string& word) {
  return word == "&&" || word == ";" || word == "||" || word == "|" || word.starts_with('>') || word.starts_with("2>");
}

/// A wrapper is run to learn what it is, so it counts only where the build itself runs it. A compiler is known by its
/// name, behind any launcher.
core::Strings::const_iterator compiler_among(const core::Strings& words) {
  const auto leads_up = [](const std::string& word) {
    return toolchains::is_launcher(word) || core::file_name(word) == "regblame" || word == "env" ||
           core::contains(word, "=");
  };
  const auto program = std::ranges::find_if_not(words, leads_up);
  if (program != words.end() && toolchains::may_be_compiler(*program)) return program;
  return std::ranges::find_if(
      words, [](const std::string& word) { return !word.starts_with('-') && toolchains::owner_of(word) != nullptr; });
}

/// Returns whether those words are a command that makes device code.
bool take_command(TreeCommand& found, const core::Strings& words, Wrappers wrappers) {
  const auto program = compiler_among(words);
  if (program == words.end()) return false;
  const toolchains::CommandContext context{
      .resolve = [&](const std::string& path) { return system::real_path(found.edge.folder / path).string(); },
      .read_file =
          [&](const std::string& path) {
            const auto text = system::read_file_if_present(path);
            found.complete = found.complete && text;
            return text.value_or("");
          },
      .variable = [](const std::string& name) { return system::variable(name.c_str()); }};
  toolchains::Machine machine = toolchains::local_machine(found.edge.folder);
  if (wrappers == Wrappers::guess) machine.ask = nullptr;
  // A compiler that is not installed here is known by its name all the same.
  machine.find_program = [find = machine.find_program](const std::string& word) { return find(word).value_or(word); };
  auto recognised = toolchains::recognise({program, words.end()}, context, machine);
  if (!recognised || !has_device_code(recognised->command)) return false;
  found.launchers.assign(words.begin(), program);
  found.compiler = recognised->compiler.call.program;
  found.toolchain = recognised->toolchain;
  found.complete = found.complete && recognised->compiler.has_exact_flags;
  found.parsed = std::move(recognised->command);
  found.edge.output = main_output(found.parsed);
  return true;
}

}  // namespace

core::Strings words_of(const ninja::Edge& edge) {
  return edge.arguments.empty() ? core::split_words(edge.command) : edge.arguments;
}

TreeCommand understand(ninja::Edge edge, Wrappers wrappers) {
  TreeCommand found{.edge = std::move(edge)};
  const core::Strings words = words_of(found.edge);
  for (auto start = words.begin(); start != words.end();) {
    const auto end = std::find_if(start, words.end(), is_operator);
    if (end - start == 2 && *start == "cd") found.edge.folder /= start[1];
    if (take_command(found, {start, end}, wrappers)) break;
    start = end == words.end() ? end : end + 1;
  }
  return found;
}

std::optional<std::vector<TreeCommand>> commands_of_tree(const fs::path& folder, Wrappers wrappers) {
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
  for (ninja::Edge& edge : edges) commands.push_back(understand(std::move(edge), wrappers));
  return commands;
}

}  // namespace regblame::replay
