#include "engines/builds/configured_tree.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/gate/manifest.hpp"
#include "engines/builds/launcher.hpp"
#include "system/checkout.hpp"
#include "system/workers.hpp"
#include "toolchains/recognition.hpp"

namespace regblame::engines {
namespace {

/// The outermost ones. A command may put its tree beside the checkout.
void add_tree_directories(const fs::path& directory, std::vector<fs::path>& found) {
  const std::string cache_directory = system::cmake_cache_entry(directory, "CMAKE_CACHEFILE_DIR");
  if (cache_directory == directory.native() || system::is_present(directory / "meson-info")) {
    found.push_back(directory);
    return;
  }
  for (const system::DirectoryEntry& entry : system::entries_of(directory)) {
    if (entry.is_directory && entry.name != ".git") add_tree_directories(directory / entry.name, found);
  }
}

/// The words in front of the compiler that are neither regblame nor a cache, such as "env NAME=VALUE".
Strings words_in_front(const TreeCommand& command) {
  Strings words{"env"};
  std::ranges::copy_if(command.launchers, std::back_inserter(words), [](const std::string& word) {
    return !toolchains::is_launcher(word) && file_name(word) != "regblame";
  });
  return words;
}

}  // namespace

std::unique_ptr<ConfiguredTree> ConfiguredTree::in(const ScratchBuild& build) {
  std::vector<fs::path> directories;
  add_tree_directories(system::real_path(build.scratch().directory()), directories);
  std::unique_ptr<ConfiguredTree> found;
  for (const fs::path& directory : directories) {
    std::unique_ptr<ninja::BuildTool> tool = ninja::ninja_tool(directory, build.environment(Links::with));
    if (!tool) tool = ninja::make_tool(directory, build.environment(Links::with));
    if (!tool) continue;
    auto tree = std::make_unique<ConfiguredTree>(build, directory, std::move(tool));
    if (found && !found->groups().empty() && !tree->groups().empty()) {
      throw BuildFailure(
          fmt::format("the command leaves several trees in {} ({}, {}); check each with a command of its own",
                      build.name(), found->name_of(found->directory()), found->name_of(directory)));
    }
    if (!found || found->groups().empty()) found = std::move(tree);
  }
  return found;
}

ConfiguredTree::ConfiguredTree(const ScratchBuild& build, fs::path directory, std::unique_ptr<ninja::BuildTool> tool)
    : build_(build), directory_(std::move(directory)), tool_(std::move(tool)) {
  std::set<std::string> seen;  // Ninja lists a command once for each of its outputs
  for (ninja::Edge& edge : tool_->edges()) {
    if (!seen.insert(edge.directory.native() + edge.command + edge.target).second) continue;
    std::vector<TreeCommand> runs = compiler_runs_in(edge, Wrappers::ask);
    if (runs.empty()) runs.push_back(understand(std::move(edge)));
    std::ranges::move(runs, std::back_inserter(commands_));
  }

  // A Fortran compile is given a preprocessed copy, which says whose it is.
  Strings of_copies;
  for (const TreeCommand& command : commands_) {
    const bool lacks_source = !std::ranges::all_of(command.parsed.sources, system::is_present);
    if (lacks_source && contains(command.parsed.sources.front(), "-pp.")) of_copies.push_back(command.edge.target);
  }
  tool_->make_inputs(of_copies);

  const LinkInputs link_inputs(commands_);
  std::set<const TreeCommand*> linked;
  for (const TreeCommand& command : commands_) {
    if (command.compiler.empty() || !links_device_code(command.parsed)) continue;
    std::vector<const TreeCommand*> compiles = link_inputs.of(command);
    if (compiles.empty()) continue;
    linked.insert(compiles.begin(), compiles.end());
    if (!command.parsed.sources.empty()) compiles.push_back(*linked.insert(&command).first);
    add_group(std::move(compiles), command.parsed.sources.empty() ? &command : nullptr);
  }
  for (const TreeCommand& command : commands_) {
    if (!command.compiler.empty() && !command.parsed.sources.empty() && !linked.contains(&command))
      add_group({&command}, nullptr);
  }
}

void ConfiguredTree::add_group(std::vector<const TreeCommand*> compiles, const TreeCommand* link) {
  CompileGroup& group = groups_.emplace_back(CompileGroup{.compiles = std::move(compiles), .link = link});
  for (const TreeCommand* command : group.compiles) {
    for (const std::string& source : command->parsed.sources)
      group.sources.push_back(name_of(original_of(*command, source).source));
  }
}

toolchains::SourceInputs ConfiguredTree::original_of(const TreeCommand& command, const std::string& source) const {
  const toolchains::Search search{.directory = command.edge.directory,
                                  .directories = {.root = build_.root(), .build_tree = "", .toolkit = ""}};
  return command.toolchain->read_inputs(command.parsed, source, search)
      .value_or(toolchains::SourceInputs{.source = source});
}

std::string ConfiguredTree::name_of(const fs::path& file) const {
  const bool is_ours = system::path_within(file.native(), build_.root().native()) ||
                       system::path_within(file.native(), directory_.native());
  return is_ours ? file.lexically_relative(build_.root()).string() : file.string();
}

system::Outcome ConfiguredTree::compile(const TreeCommand& command) const {
  Strings words = words_in_front(command);
  words.emplace_back(launcher_program());
  toolchains::append(words, command.words);
  fs::create_directories(command.edge.output.parent_path());
  return system::run({words, command.edge.directory, build_.environment(Links::without), ""});
}

system::Outcome ConfiguredTree::link(const CompileGroup& group) const {
  const TreeCommand& command = *group.link;
  toolchains::Step step{
      .goal = toolchains::Goal::device_link, .flags = command.parsed.flags, .output = command.edge.output};
  for (const TreeCommand* compile : group.compiles) step.objects.push_back(compile->edge.output);
  std::ranges::copy_if(command.parsed.objects, std::back_inserter(step.objects), [&](const std::string& file) {
    const auto makes_it = [&](const TreeCommand& other) { return other.edge.output == file; };
    return system::is_present(file) && std::ranges::none_of(commands_, makes_it);
  });
  return run_through_launcher(command, step, build_.environment(Links::without));
}

system::Outcome ConfiguredTree::ask_compiler(const TreeCommand& command, const Strings& arguments) const {
  Strings words = words_in_front(command);
  words.push_back(command.compiler);
  toolchains::append(words, arguments);
  system::Environment environment = without_flag_variables(build_.environment(Links::without), command);
  environment["REGBLAME_DISABLE"] = "1";
  return system::run({words, command.edge.directory, environment, ""});
}

bool ran_past_launcher(const TreeCommand& command, const std::vector<Record>& records) {
  const std::string output = command.edge.output.filename();
  return !command.compiler.empty() && !command.parsed.sources.empty() && system::is_present(command.edge.output) &&
         std::ranges::none_of(records, [&](const Record& record) {
           const Measurement& m = record.measurement;
           return file_name(m.output) == output && command.edge.output.native().ends_with(m.output);
         });
}

bool measure_the_rest(const ScratchBuild& build, const std::vector<Record>& records) {
  std::unique_ptr<ConfiguredTree> tree;
  try {
    tree = ConfiguredTree::in(build);
  } catch (const std::runtime_error&) {
    return false;  // --command needs no tree that can be asked
  }
  if (!tree) return false;
  std::vector<const TreeCommand*> compiles;
  for (const TreeCommand& command : tree->commands()) {
    if (ran_past_launcher(command, records)) compiles.push_back(&command);
  }
  system::run_jobs(compiles.size(), 0, [&](std::size_t number) { tree->compile(*compiles[number]); });
  const bool links = !compiles.empty() || analysis::lacks_a_link(analysis::manifest_of(records));
  for (const CompileGroup& group : tree->groups()) {
    if (links && group.link != nullptr && system::is_present(group.link->edge.output)) tree->link(group);
  }
  return links;
}

}  // namespace regblame::engines
