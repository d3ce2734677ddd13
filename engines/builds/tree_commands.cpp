#include "engines/builds/tree_commands.hpp"

#include <algorithm>

#include "system/process.hpp"
#include "toolchains/recognition.hpp"
#include "toolchains/registry.hpp"

namespace regblame::engines {
namespace {

bool is_operator(const std::string& word) {
  return word == "&&" || word == ";" || word == "||" || word == "|" || word.starts_with('>') || word.starts_with("2>");
}

/// A wrapper is run to learn what it is, so it counts only where the build itself runs it. A compiler is known by its
/// name, behind any launcher.
Strings::const_iterator compiler_among(const Strings& words) {
  const auto leads_up = [](const std::string& word) {
    return toolchains::is_launcher(word) || file_name(word) == "regblame" || word == "env" || contains(word, "=");
  };
  const auto program = std::ranges::find_if_not(words, leads_up);
  if (program != words.end() && toolchains::may_be_compiler(*program)) return program;
  return std::ranges::find_if(
      words, [](const std::string& word) { return !word.starts_with('-') && toolchains::owner_of(word) != nullptr; });
}

/// Returns whether those words run a GPU toolchain's compiler.
bool take_command(TreeCommand& found, const Strings& words, Wrappers wrappers) {
  const auto program = compiler_among(words);
  if (program == words.end()) return false;
  const toolchains::CommandContext context{
      .resolve = [&](const std::string& path) { return system::real_path(found.edge.directory / path).string(); },
      .read_file =
          [&](const std::string& path) {
            const auto text = system::read_file_if_present(path);
            found.complete = found.complete && text;
            return text.value_or("");
          },
      .variable = [](const std::string& name) { return system::variable(name.c_str()); }};
  toolchains::Machine machine = toolchains::local_machine(found.edge.directory);
  if (wrappers == Wrappers::guess) machine.ask = nullptr;
  // A compiler that is not installed here is known by its name all the same.
  machine.find_program = [find = machine.find_program](const std::string& word) { return find(word).value_or(word); };
  auto recognised = toolchains::recognise({program, words.end()}, context, machine);
  if (!recognised) return false;
  found.launchers.assign(words.begin(), program);
  found.words.assign(program, words.end());
  if (has_device_code(recognised->command)) found.compiler = recognised->compiler.call.program;
  found.toolchain = recognised->toolchain;
  found.complete = found.complete && recognised->compiler.has_exact_flags;
  found.parsed = std::move(recognised->command);
  found.edge.output = main_output(found.parsed);
  return true;
}

bool makes_no_input(const Strings& words) {
  const Strings programs{"cd", ":", "mkdir", "echo", "rm"};
  const Strings cmake_tools{"make_directory", "echo", "rm", "remove", "cmake_echo_color"};
  if (words.empty() || std::ranges::count(programs, words[0]) > 0) return true;
  return words.size() > 2 && words[1] == "-E" && std::ranges::count(cmake_tools, words[2]) > 0;
}

}  // namespace

Strings words_of(const ninja::Edge& edge) {
  return edge.arguments.empty() ? split_words(edge.command) : edge.arguments;
}

std::vector<TreeCommand> compiler_runs_in(const ninja::Edge& edge, Wrappers wrappers) {
  std::vector<TreeCommand> runs;
  TreeCommand next{.edge = edge};
  const Strings words = words_of(edge);
  for (auto start = words.begin(); start != words.end();) {
    const auto end = std::find_if(start, words.end(), is_operator);
    const Strings part(start, end);
    if (part.size() == 2 && part[0] == "cd") next.edge.directory /= part[1];
    const bool is_redirected = end != words.end() && end->starts_with('>');
    if (TreeCommand run = next; !makes_no_input(part) && take_command(run, part, wrappers)) {
      runs.push_back(std::move(run));
    } else if (is_redirected || !makes_no_input(part)) {
      next.follows_other_work = true;
    }
    start = end == words.end() ? end : end + 1;
  }
  return runs;
}

TreeCommand understand(ninja::Edge edge, Wrappers wrappers) {
  for (TreeCommand& run : compiler_runs_in(edge, wrappers)) {
    if (!run.compiler.empty()) return std::move(run);
  }
  TreeCommand other{.edge = std::move(edge)};
  const Strings words = words_of(other.edge);
  if (words.size() > 1 && words[0] == "cd") other.edge.directory /= words[1];
  return other;
}

LinkInputs::LinkInputs(const std::vector<TreeCommand>& commands) {
  for (const TreeCommand& command : commands) producers_.emplace(command.edge.output, &command);
}

void LinkInputs::add(std::vector<const TreeCommand*>& found, const fs::path& input) const {
  const auto producer = producers_.find(input);
  if (producer == producers_.end()) return;
  const TreeCommand& made = *producer->second;
  const bool is_relocatable = !made.compiler.empty() && made.parsed.relocatable && !made.parsed.sources.empty();
  if (is_relocatable && std::ranges::count(found, &made) == 0) found.push_back(&made);
  for (const std::string& word : input.extension() == ".a" ? words_of(made.edge) : Strings{}) {
    if (word.ends_with(".o")) add(found, system::real_path(made.edge.directory / word));
  }
}

std::vector<const TreeCommand*> LinkInputs::of(const TreeCommand& link) const {
  std::vector<const TreeCommand*> found;
  for (const std::string& object : link.parsed.objects) add(found, object);
  for (const std::string& library : link.parsed.libraries) {
    for (const std::string& directory : link.parsed.library_directories)
      add(found, fs::path(directory) / ("lib" + library + ".a"));
  }
  return found;
}

std::optional<std::vector<TreeCommand>> commands_of_tree(const fs::path& directory, Wrappers wrappers) {
  std::vector<ninja::Edge> edges;
  const fs::path database = directory / "compile_commands.json";
  if (const auto tree = ninja::Tree::at(directory)) {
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

}  // namespace regblame::engines
