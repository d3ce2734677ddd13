#include "engines/doctor/examination.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "engines/builds/build_trees.hpp"
#include "engines/gate/checker.hpp"
#include "output/text/diagnostics.hpp"
#include "output/text/wording.hpp"
#include "replay/tools.hpp"
#include "system/checkout.hpp"
#include "targets/registry.hpp"
#include "toolchains/registry.hpp"

namespace regblame::engines {

using namespace output;

namespace {

constexpr const char* use_module = "configure with -DCMAKE_PROJECT_INCLUDE=\"$(regblame --cmake-include)\"";

constexpr const char* silence = "add a [[budget]] with its source and level = \"off\" to regblame.toml";

std::string remedy_for(const std::vector<Unknown>& units, const std::string& source) {
  if (std::ranges::find(units, source, &Unknown::source)->kind != UnknownKind::not_reported)
    return "build it, with regblame-launch in front of the compiler";
  return std::string("change its command so that it makes machine code, or ") + silence;
}

void examine_tools(Examination& exam) {
  if (!system::find_program("git"))
    exam.found.push_back({"missing_tool", "git is not on PATH, so there is no history", "install git"});
  Strings compilers;
  for (const toolchains::Toolchain* toolchain : toolchains::all_toolchains())
    compilers.push_back(toolchain->traits().usual_programs.front());
  if (std::ranges::none_of(compilers, [](const std::string& name) { return system::find_program(name).has_value(); })) {
    exam.found.push_back({.code = "missing_tool",
                          .text = "none of " + join(compilers, ", ") + " is on PATH",
                          .remedy = "add your compiler's directory to PATH, unless the build names it by its path",
                          .serious = false});
  }
  for (const Target* target : targets::all_targets()) {
    for (const Tool& tool : target->tools()) {
      if (replay::find_tool(tool.name)) continue;
      exam.found.push_back({.code = "missing_tool",
                            .text = fmt::format("{} is not there, so {}", tool.name, tool.without_it),
                            .remedy = tool.remedy,
                            .serious = false});
    }
  }
  if (system::is_on(system::variable("REGBLAME_DISABLE")))
    exam.found.push_back({"disabled", "REGBLAME_DISABLE is set, so nothing is recorded", "unset it"});
  if (contains(system::variable("CCACHE_PREFIX"), "regblame")) {
    exam.found.push_back({"cache_order", "with regblame in CCACHE_PREFIX, cache hits are not recorded",
                          "put it in front instead: regblame-launch ccache nvcc"});
  }
}

/// compile_commands.json leaves launchers out, so for Makefiles the recipes themselves are read.
std::vector<TreeCommand> commands_in(const fs::path& tree) {
  if (system::is_present(tree / "build.ninja")) return commands_of_tree(tree).value_or(std::vector<TreeCommand>{});
  std::vector<TreeCommand> commands;
  for (const std::string& directory :
       split(system::read_file_if_present(tree / "CMakeFiles/TargetDirectories.txt").value_or(""), "\n")) {
    const std::string flags = system::read_file_if_present(fs::path(directory) / "flags.make").value_or("");
    for (const char* recipes : {"build.make", "dlink.txt"}) {
      for (const std::string& line :
           split(system::read_file_if_present(fs::path(directory) / recipes).value_or(""), "\n")) {
        std::string whole = replace_all(line, "$(CUDA_FLAGS)", between(flags, "\nCUDA_FLAGS =", "\n").value_or(""));
        for (const char* variable : {"$(CUDA_DEFINES)", "$(CUDA_INCLUDES)"}) whole = replace_all(whole, variable, "");
        TreeCommand command = understand(
            {whole.starts_with("\tcd ") ? tree : fs::path(directory).parent_path().parent_path(), {}, whole, {}, true});
        if (!command.compiler.empty() && !contains(line, " -S ")) commands.push_back(std::move(command));
      }
    }
  }
  return commands;
}

/// Among the words in front of the compiler.
std::optional<std::ptrdiff_t> position_of(const TreeCommand& command, std::string_view program) {
  const auto found = std::ranges::find_if(command.launchers,
                                          [&](const std::string& word) { return contains(file_name(word), program); });
  if (found == command.launchers.end()) return std::nullopt;
  return found - command.launchers.begin();
}

bool is_watched(const TreeCommand& command) {
  return position_of(command, "regblame") || system::real_path(command.compiler).filename() == "regblame-launch";
}

void examine_tree(Session& session, const fs::path& tree, const std::set<std::string>& measured, Examination& exam) {
  const fs::path& root = session.project().root;
  const std::string name = tree.lexically_relative(root).string();
  const auto ninja_tree = ninja::Tree::at(tree);
  auto headers = ninja_tree ? ninja_tree->headers() : std::map<fs::path, Strings>{};
  std::map<std::string, std::size_t> counts;
  for (const TreeCommand& command : commands_in(tree)) {
    const toolchains::CompileCommand& parsed = command.parsed;
    if (command.compiler.empty() || !command.edge.by_default) continue;
    if (parsed.sources.empty()) {
      if (parsed.product == toolchains::Product::device_link && !is_watched(command)) ++counts["device_link"];
      continue;
    }
    const std::string source = fs::path(parsed.sources[0]).lexically_relative(root).string();
    if (analysis::is_turned_off(source, exam.config)) continue;
    const auto cache = position_of(command, "ccache");
    if (!is_watched(command)) ++counts["no_launcher"];
    if (cache && cache < position_of(command, "regblame")) ++counts["cache_order"];
    if (parsed.makes_only_ptx) ++counts["ptx_only"];
    if (!ninja_tree && parsed.output_suffix != ".ptx" && is_watched(command) && !measured.contains(source) &&
        system::is_present(command.edge.output))
      ++counts["already_built"];
    exam.units.push_back({.build = name,
                          .source = source,
                          .measured = measured.contains(source),
                          .headers = ninja_tree ? std::optional(headers[command.edge.output]) : std::nullopt});
  }
  const bool cmake = system::is_present(tree / "CMakeCache.txt");
  const bool hidden = contains(system::cmake_cache_entry(tree, "CMAKE_CUDA_COMPILER_LAUNCHER"), "regblame");
  const Diagnosis kinds[] = {
      {"no_launcher",
       hidden ? "run without the launcher, since the project sets one of its own" : "run without the launcher",
       cmake ? use_module
             : "put regblame-launch in front of the compiler, or run 'regblame scan " + shell_word(name) + "'"},
      {"cache_order", "have the cache in front of the launcher, which leaves them uncached or fails",
       fmt::format("put regblame-launch first, or {}", use_module)},
      {"ptx_only", "make only PTX, which has no register counts",
       "name a real architecture: CMAKE_CUDA_ARCHITECTURES=80, not 80-virtual"},
      {"device_link", "are device links that the launcher does not see, so counts stay 'before link'",
       cmake ? use_module : "put regblame-launch in front of the link too"},
      {"already_built", "were run before the launcher was set, and make sees no reason to run them again",
       "cmake --build " + shell_word(name) + " --clean-first"},
  };
  for (const Diagnosis& kind : kinds) {
    if (counts[kind.code] > 0)
      exam.found.push_back({kind.code,
                            fmt::format("in '{}', {} of the GPU commands {}", name, counts[kind.code], kind.text),
                            kind.remedy});
  }
}

std::set<fs::path> trees_of(const Session& session, const std::string& named, const Strings& builds) {
  const fs::path& root = session.project().root;
  if (!named.empty()) {
    if (!fs::is_directory(named)) throw std::runtime_error(named + " is not a directory");
    return {system::real_path(named)};
  }
  std::set<fs::path> directories{root, fs::current_path()};
  for (const std::string& build : builds) directories.insert(tree_of_build(root, build).first);
  for (const fs::path& parent : {root, root / "build"}) {
    std::error_code absent;
    for (const fs::directory_entry& entry : fs::directory_iterator(parent, absent)) directories.insert(entry.path());
  }
  std::erase_if(directories, [](const fs::path& directory) {
    return !system::is_present(directory / "CMakeCache.txt") && !system::is_present(directory / "build.ninja");
  });
  return directories;
}

void examine_history(Session& session, const std::string& named_tree, Examination& exam) {
  const auto overview = session.ask(protocol::GetOverview{session.scope()});
  auto latest = session.ask(protocol::Show{session.scope()});
  keep_those_that_matter(latest.unmeasured, exam.config);
  for (const fs::path& tree : trees_of(session, named_tree, overview.builds)) {
    std::set<std::string> measured;
    for (const std::string& build : overview.builds) {
      protocol::Show question{session.scope()};
      question.scope.build = build;
      const bool of_tree = tree_of_build(session.project().root, build).first == tree || build == session.scope().build;
      for (const std::string& source : of_tree ? session.ask(question).sources : Strings{}) measured.insert(source);
    }
    examine_tree(session, tree, measured, exam);
  }
  if (overview.measurements == 0)
    exam.found.push_back(
        {"empty", "nothing is recorded yet",
         "build once with regblame-launch in front of the compiler, or run 'regblame scan BUILD_DIR'"});
  std::map<std::string, Strings> by_reason;
  for (const Unknown& unit : latest.unmeasured) by_reason[unit.reason].push_back(unit.source);
  for (const auto& [reason, sources] : by_reason) {
    exam.found.push_back(
        {"unmeasured",
         fmt::format("{} not measured, such as {}: {}", count_of(sources.size(), "unit"), sources[0], reason),
         remedy_for(latest.unmeasured, sources[0])});
  }
  if (std::ranges::count(latest.kernels, Stage::before_link, &Kernel::stage) > 0 &&
      std::ranges::count(exam.found, "device_link", &Diagnosis::code) == 0) {
    exam.found.push_back({"device_link", "relocatable code was compiled, but its device link was not seen",
                          "link it, with regblame-launch in front of the link too"});
  }
  if (overview.spooled > 0)
    exam.found.push_back({"spooled",
                          fmt::format("{} cannot be written to the database", count_of(overview.spooled, "record")),
                          "make it writable, free some space, or end the process that holds it"});
  for (const std::string& script : overview.untracked_scripts) {
    exam.found.push_back(
        {"untracked",
         script + " is part of the build but not of any commit, so what is built with it is credited to no commit",
         "add it to git, or to .gitignore if it holds local flags", false});
  }
  for (const analysis::SkipCount& skip : overview.skips) {
    const auto is_off = [&](const std::string& source) { return analysis::is_turned_off(source, exam.config); };
    if (!skip.sources.empty() && std::ranges::all_of(skip.sources, is_off)) continue;
    const std::string named = skip.sources.empty() ? "" : " (" + some_of(skip.sources, ", ", 10) + ")";
    exam.found.push_back({"unrecorded",
                          fmt::format("{} went unrecorded: {}{}",
                                      count_of(static_cast<std::size_t>(skip.count), "compile"), skip.reason, named),
                          std::string("change that command, or ") + silence, false});
  }
}

}  // namespace

Examination examine(Session& session, const std::string& tree) {
  Examination exam;
  examine_tools(exam);
  try {
    exam.config = session.budget().config;
  } catch (const analysis::FileError& error) {
    exam.found.push_back({"budget_file", diagnostic_for(error), "fix it; until then every compile fails"});
  }
  try {
    examine_history(session, tree, exam);
  } catch (const std::runtime_error& error) {
    exam.found.push_back(
        {"failure", error.what(),
         "run 'regblame daemon stop', see that the database and its directory can be read and written, and try again"});
  }
  std::ranges::stable_partition(exam.found, &Diagnosis::serious);
  return exam;
}

}  // namespace regblame::engines
